import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;

/** The job of bench/topologies/charges.ts. */
public final class Charges implements Job {
  public static final class Order {
    String orderId;
    String currency;
    long quantity;
    long cents;

    public void setOrderId(String orderId) {
      this.orderId = orderId;
    }

    public void setCurrency(String currency) {
      this.currency = currency;
    }

    public void setQuantity(long quantity) {
      this.quantity = quantity;
    }

    public void setCents(long cents) {
      this.cents = cents;
    }
  }

  @JsonPropertyOrder({"order", "amount", "currency"})
  public record Charge(String order, long amount, String currency) {}

  @Override
  public void build(StreamsBuilder builder, String output, boolean inMemory) {
    builder.stream("orders", Consumed.with(Serdes.String(), Json.of(Order.class)))
        .mapValues(order -> new Charge(order.orderId, order.quantity * order.cents, order.currency))
        .to(output, Produced.with(Serdes.String(), Json.of(Charge.class)));
  }

  @Override
  public Table<?> table() {
    return null;
  }
}
