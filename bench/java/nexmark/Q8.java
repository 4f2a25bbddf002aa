import java.util.List;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.TimeWindows;

/** The people who open an auction in the same 10 s as they sign up. A value is '+' if they sell, or '-', and their name. */
public final class Q8 extends Nexmark {
  @Override
  void query(KStream<Bytes, Event> events, String output) {
    events
        .filter((key, event) -> event.kind != Event.Kind.bid)
        .map((key, event) ->
            event.kind == Event.Kind.auction ? KeyValue.pair(event.seller, "+") : KeyValue.pair(event.id, "-" + event.name))
        .groupByKey(Grouped.with(Serdes.Long(), Serdes.String()))
        .windowedBy(TimeWindows.ofSizeAndGrace(WINDOW, LONG_GRACE))
        .reduce(Q8::both, store("activity", Serdes.Long(), Serdes.String()))
        .toStream(PersonWindow::of)
        .filter((key, activity) -> activity.charAt(0) == '+' && activity.length() > 1)
        .to(output, Produced.with(PersonWindow.SERDE, Serdes.String()));
  }

  @Override
  public Table<?> table() {
    return PersonWindow.table("q8", "person", List.of(Table.text("name", activity -> text(activity).substring(1))));
  }

  /** A person signs up once, so one of any two values is a sale. */
  private static String both(String one, String other) {
    return "+" + (one.length() > 1 ? one : other).substring(1);
  }
}
