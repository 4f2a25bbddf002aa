import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.state.Stores;

/** The job of topologies/customer-totals.ts. */
public final class Totals implements Job {
  public static final class Order {
    String status;
    long cents;

    public void setStatus(String status) {
      this.status = status;
    }

    public void setCents(long cents) {
      this.cents = cents;
    }
  }

  record Total(long orders, long cents) {
    static final Serde<Total> SERDE = Serdes.serdeFrom(
        (topic, total) -> total == null ? null : total.toBytes(),
        (topic, bytes) -> bytes == null ? null : Total.of(bytes));

    byte[] toBytes() {
      return ByteBuffer.allocate(16).putLong(orders).putLong(cents).array();
    }

    static Total of(byte[] bytes) {
      var buffer = ByteBuffer.wrap(bytes);
      return new Total(buffer.getLong(), buffer.getLong());
    }
  }

  @Override
  public void build(StreamsBuilder builder, String output, boolean inMemory) {
    var store = inMemory ? Stores.inMemoryKeyValueStore("totals") : Stores.persistentTimestampedKeyValueStore("totals");
    builder.stream("orders", Consumed.with(Serdes.String(), Json.of(Order.class)))
        .filter((customer, order) -> !order.status.equals("cancelled"))
        .groupByKey()
        .aggregate(
            () -> new Total(0, 0),
            (customer, order, total) -> new Total(total.orders() + 1, total.cents() + order.cents),
            Materialized.<String, Total>as(store).withKeySerde(Serdes.String()).withValueSerde(Total.SERDE))
        .toStream()
        .to(output, Produced.with(Serdes.String(), Total.SERDE));
  }

  @Override
  public Table<?> table() {
    return Table.byText("customer_totals", "customer_id", List.of(Table.longAt("orders", 0), Table.longAt("cents", 1)));
  }
}
