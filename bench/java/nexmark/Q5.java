import java.time.Duration;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.TimeWindows;

/** Every 2 s, the auction with the most bids in the last 10 s. Counts only grow, so updates end on the right one. */
public final class Q5 extends Nexmark {
  @Override
  void query(KStream<Bytes, Event> events, String output) {
    only(Event.Kind.bid, events)
        .groupByKey()
        .windowedBy(TimeWindows.ofSizeWithNoGrace(WINDOW).advanceBy(Duration.ofSeconds(2)))
        .count(windows("bids", Serdes.Long()))
        .toStream()
        .map((key, bids) -> KeyValue.pair(key.window().start(), new long[] {idOf(key.key()), bids}))
        .groupByKey(Grouped.with(Serdes.Long(), LONGS))
        .reduce(Q5::hotter, store("hottest", Serdes.Long(), LONGS))
        .toStream()
        .to(output, Produced.with(Serdes.Long(), LONGS));
  }

  @Override
  public Table<?> table() {
    return byLong("q5", "start_ms", longs("auction", "bids"));
  }

  private static long[] hotter(long[] best, long[] item) {
    return item[1] > best[1] || (item[1] == best[1] && item[0] < best[0]) ? item : best;
  }
}
