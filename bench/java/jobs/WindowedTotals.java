import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KGroupedStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers;

/** The jobs of bench/topologies/windowed-totals.ts. */
public abstract class WindowedTotals implements Job {
  private static final Duration HOUR = Duration.ofHours(1);
  private static final Duration GRACE = Duration.ofMinutes(1);

  public static final class Tumbling extends WindowedTotals {
    @Override
    KTable<Windowed<String>, Totals.Total> fold(KGroupedStream<String, Totals.Order> orders, boolean inMemory) {
      return orders.windowedBy(TimeWindows.ofSizeAndGrace(HOUR, GRACE))
          .aggregate(WindowedTotals::initial, WindowedTotals::add, store(inMemory));
    }
  }

  public static final class Hopping extends WindowedTotals {
    @Override
    KTable<Windowed<String>, Totals.Total> fold(KGroupedStream<String, Totals.Order> orders, boolean inMemory) {
      return orders.windowedBy(TimeWindows.ofSizeAndGrace(HOUR, GRACE).advanceBy(Duration.ofMinutes(15)))
          .aggregate(WindowedTotals::initial, WindowedTotals::add, store(inMemory));
    }
  }

  public static final class Session extends WindowedTotals {
    @Override
    KTable<Windowed<String>, Totals.Total> fold(KGroupedStream<String, Totals.Order> orders, boolean inMemory) {
      return orders.windowedBy(SessionWindows.ofInactivityGapAndGrace(Duration.ofMinutes(5), GRACE))
          .aggregate(WindowedTotals::initial, WindowedTotals::add, WindowedTotals::merge, store(inMemory));
    }
  }

  record Row(String customer, long start) {
    static final Serde<Row> SERDE = Serdes.serdeFrom((topic, row) -> row.toBytes(), (topic, bytes) -> Row.of(bytes));

    byte[] toBytes() {
      byte[] name = customer.getBytes(StandardCharsets.UTF_8);
      return ByteBuffer.allocate(8 + name.length).putLong(start).put(name).array();
    }

    static Row of(byte[] bytes) {
      return new Row(new String(bytes, 8, bytes.length - 8, StandardCharsets.UTF_8), ByteBuffer.wrap(bytes).getLong());
    }
  }

  abstract KTable<Windowed<String>, Totals.Total> fold(KGroupedStream<String, Totals.Order> orders, boolean inMemory);

  @Override
  public void build(StreamsBuilder builder, String output, boolean inMemory) {
    var orders = builder.stream("orders", Consumed.with(Serdes.String(), Json.of(Totals.Order.class)))
        .filter((customer, order) -> !order.status.equals("cancelled"))
        .groupByKey();
    fold(orders, inMemory)
        .toStream((window, total) -> new Row(window.key(), window.window().start()))
        .to(output, Produced.with(Row.SERDE, Totals.Total.SERDE));
  }

  @Override
  public Table<?> table() {
    return new Table<>(
        "window_totals",
        Row.SERDE.deserializer(),
        Comparator.comparing(Row::customer).thenComparingLong(Row::start),
        List.of(Table.text("customer_id", Row::customer), Table.bigint("start_ms", Row::start)),
        List.of(Table.longAt("orders", 0), Table.longAt("cents", 1)));
  }

  static <S extends StateStore> Materialized<String, Totals.Total, S> store(boolean inMemory) {
    return Materialized.<String, Totals.Total, S>as("totals")
        .withStoreType(inMemory ? BuiltInDslStoreSuppliers.IN_MEMORY : BuiltInDslStoreSuppliers.ROCKS_DB)
        .withKeySerde(Serdes.String())
        .withValueSerde(Totals.Total.SERDE);
  }

  static Totals.Total initial() {
    return new Totals.Total(0, 0);
  }

  static Totals.Total add(String customer, Totals.Order order, Totals.Total total) {
    return new Totals.Total(total.orders() + 1, total.cents() + order.cents);
  }

  static Totals.Total merge(String customer, Totals.Total one, Totals.Total other) {
    return new Totals.Total(one.orders() + other.orders(), one.cents() + other.cents());
  }
}
