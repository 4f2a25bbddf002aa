import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.kstream.KStream;

/** The bids on one auction in 123. */
public final class Q2 extends Appending {
  @Override
  KStream<Bytes, long[]> rows(KStream<Bytes, Event> bids) {
    return bids.filter((key, bid) -> bid.auction % 123 == 0).mapValues(bid -> new long[] {bid.id, bid.auction, bid.price});
  }
}
