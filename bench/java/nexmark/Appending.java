import java.util.List;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Produced;

/** A query that makes a new row, of longs, from some of the bids. */
public abstract class Appending extends Nexmark {
  abstract KStream<Bytes, long[]> rows(KStream<Bytes, Event> bids);

  @Override
  void query(KStream<Bytes, Event> events, String output) {
    rows(only(Event.Kind.bid, events)).to(output, Produced.with(Serdes.Bytes(), LONGS));
  }

  @Override
  public Table<?> table() {
    return new Table<>(getClass().getName(), Serdes.ByteArray().deserializer(), null, List.of(), List.of());
  }

  @Override
  public Runnable sink(String brokers, String output, String jdbcUrl, int share, int shares) {
    return new CopySink(new PostgresSink<>(table(), brokers, output, jdbcUrl, share, shares));
  }
}
