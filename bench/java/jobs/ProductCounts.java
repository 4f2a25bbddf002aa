import java.util.List;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.state.Stores;

/** The job of bench/topologies/product-counts.ts. It sends no value through the repartition topic. */
public final class ProductCounts implements Job {
  private static final byte[] NOTHING = {};

  public static final class Order {
    String sku;

    public void setSku(String sku) {
      this.sku = sku;
    }
  }

  @Override
  public void build(StreamsBuilder builder, String output, boolean inMemory) {
    var store = inMemory ? Stores.inMemoryKeyValueStore("counts") : Stores.persistentTimestampedKeyValueStore("counts");
    builder.stream("orders", Consumed.with(Serdes.String(), Json.of(Order.class)))
        .map((key, order) -> KeyValue.pair(key.startsWith("marker") ? key : order.sku.substring(0, 9), NOTHING))
        .groupByKey(Grouped.with(Serdes.String(), Serdes.ByteArray()))
        .count(Materialized.<String, Long>as(store).withKeySerde(Serdes.String()))
        .toStream()
        .to(output, Produced.with(Serdes.String(), Serdes.Long()));
  }

  @Override
  public Table<?> table() {
    return Table.byText("product_counts", "product", List.of(Table.longAt("orders", 0)));
  }
}
