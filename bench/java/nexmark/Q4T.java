import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;

/** The mean of the winning bids in each category. The cache merges an auction's updates before the repartition. */
public final class Q4T extends CategoryPrices {
  @Override
  void query(KStream<Bytes, Event> events, String output) {
    KTable<Bytes, long[]> auctions = only(Event.Kind.auction, events)
        .mapValues(auction -> new long[] {auction.category, auction.expires})
        .toTable(writtenOnce("auctions", LONGS));
    var sums = only(Event.Kind.bid, events)
        .join(auctions, (bid, auction) -> bid.at <= auction[1] ? new long[] {auction[0], bid.price} : null)
        .filter((auction, bid) -> bid != null)
        .groupByKey()
        .reduce((best, bid) -> bid[1] > best[1] ? bid : best, store("winning-bids", Serdes.Bytes(), LONGS))
        .groupBy((auction, bid) -> KeyValue.pair(bid[0], bid[1]), Grouped.with(Serdes.Long(), Serdes.Long()))
        .aggregate(
            () -> new long[2],
            (category, price, sum) -> new long[] {sum[0] + 1, sum[1] + price},
            (category, price, sum) -> new long[] {sum[0] - 1, sum[1] - price},
            store("prices", Serdes.Long(), LONGS));
    writeMeans(sums, output);
  }
}
