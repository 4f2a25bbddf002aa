import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.kstream.KStream;

/** Every bid, with its price in euros. */
public final class Q1 extends Appending {
  @Override
  KStream<Bytes, long[]> rows(KStream<Bytes, Event> bids) {
    return bids.mapValues(bid -> new long[] {bid.id, bid.auction, bid.bidder, bid.price * 908 / 1000, bid.at});
  }
}
