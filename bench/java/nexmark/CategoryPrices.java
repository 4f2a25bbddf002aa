import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Produced;

/** How both forms of query 4 end. */
public abstract class CategoryPrices extends Nexmark {
  /** Takes each category's count of auctions and their total price. */
  static void writeMeans(KTable<Long, long[]> sums, String output) {
    sums.toStream()
        .mapValues(sum -> new long[] {sum[0], sum[1] / sum[0]})
        .to(output, Produced.with(Serdes.Long(), LONGS));
  }

  @Override
  public Table<?> table() {
    return byLong(getClass().getName().toLowerCase(), "category", longs("auctions", "average"));
  }
}
