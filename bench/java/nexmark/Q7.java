import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.TimeWindows;

/** The highest bid of each 10 s, by way of each auction's. */
public final class Q7 extends Nexmark {
  @Override
  void query(KStream<Bytes, Event> events, String output) {
    only(Event.Kind.bid, events)
        .mapValues(bid -> new long[] {bid.id, bid.auction, bid.bidder, bid.price})
        .groupByKey()
        .windowedBy(TimeWindows.ofSizeWithNoGrace(WINDOW))
        .reduce(Q7::higher, windows("highest-by-auction", LONGS))
        .toStream()
        .groupBy((key, bid) -> key.window().start(), Grouped.with(Serdes.Long(), LONGS))
        .reduce(Q7::higher, store("highest", Serdes.Long(), LONGS))
        .toStream()
        .to(output, Produced.with(Serdes.Long(), LONGS));
  }

  @Override
  public Table<?> table() {
    return byLong("q7", "start_ms", longs("id", "auction", "bidder", "price"));
  }

  private static long[] higher(long[] best, long[] bid) {
    return bid[3] > best[3] || (bid[3] == best[3] && bid[0] < best[0]) ? bid : best;
  }
}
