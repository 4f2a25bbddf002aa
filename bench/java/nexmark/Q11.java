import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.state.SessionStore;

/** How many bids each person makes in each session. */
public final class Q11 extends Nexmark {
  @Override
  void query(KStream<Bytes, Event> events, String output) {
    var sessions = this.<Long, Long, SessionStore<Bytes, byte[]>>store("sessions", Serdes.Long(), Serdes.Long());
    only(Event.Kind.bid, events)
        .map((auction, bid) -> KeyValue.pair(bid.bidder, new byte[0]))
        .groupByKey(Grouped.with(Serdes.Long(), Serdes.ByteArray()))
        .windowedBy(SessionWindows.ofInactivityGapAndGrace(WINDOW, LONG_GRACE))
        .count(sessions)
        .toStream()
        .map((key, bids) -> KeyValue.pair(PersonWindow.of(key, bids), bids == null ? null : new long[] {key.window().end(), bids}))
        .to(output, Produced.with(PersonWindow.SERDE, LONGS));
  }

  @Override
  public Table<?> table() {
    return PersonWindow.table("q11", "bidder", longs("end_ms", "bids"));
  }
}
