import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.StreamJoined;
import org.apache.kafka.streams.processor.api.ContextualFixedKeyProcessor;
import org.apache.kafka.streams.processor.api.FixedKeyRecord;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers;
import org.apache.kafka.streams.state.DslStoreSuppliers;
import org.apache.kafka.streams.state.KeyValueStore;

/** The jobs of bench/topologies/joins. An order is its position, cents and product, as three longs. */
public abstract class Joins implements Job {
  public static final class Placed {
    String sku;
    long cents;

    public void setSku(String sku) {
      this.sku = sku;
    }

    public void setCents(long cents) {
      this.cents = cents;
    }
  }

  public static final class Row {
    public long rate;
  }

  record Longs(long position, long cents, long other) {
    static final Serde<Longs> SERDE = Serdes.serdeFrom(
        (topic, longs) -> longs == null ? null : longs.toBytes(),
        (topic, bytes) -> bytes == null ? null : Longs.of(ByteBuffer.wrap(bytes)));

    byte[] toBytes() {
      return ByteBuffer.allocate(24).putLong(position).putLong(cents).putLong(other).array();
    }

    static Longs of(ByteBuffer buffer) {
      return new Longs(buffer.getLong(), buffer.getLong(), buffer.getLong());
    }

    String product() {
      return "SKU-" + other;
    }

    Longs withRate(Long rate) {
      return new Longs(position, cents, rate);
    }
  }

  static final class Positions extends ContextualFixedKeyProcessor<String, Placed, Longs> {
    @Override
    public void process(FixedKeyRecord<String, Placed> record) {
      Placed order = record.value();
      long position = context().recordMetadata().get().offset() + 1;
      context().forward(record.withValue(new Longs(position, order.cents, Long.parseLong(order.sku, 4, 8, 10))));
    }
  }

  /** Reads a row's JSON, and keeps its rate in eight bytes, so that no lookup parses JSON. */
  KTable<String, Long> rates(String topic) {
    return builder.stream(topic, Consumed.with(Serdes.String(), Json.of(Row.class)))
        .mapValues(row -> row.rate)
        .toTable(stored(topic, Serdes.Long()).withCachingDisabled());
  }

  <V> Materialized<String, V, KeyValueStore<Bytes, byte[]>> stored(String name, Serde<V> values) {
    return Materialized.<String, V, KeyValueStore<Bytes, byte[]>>as(name)
        .withStoreType(stores)
        .withKeySerde(Serdes.String())
        .withValueSerde(values);
  }

  static boolean isMarker(String key) {
    return key.startsWith("marker");
  }

  StreamsBuilder builder;
  DslStoreSuppliers stores;

  abstract KStream<String, Longs> join(KStream<String, Longs> orders);

  @Override
  public void build(StreamsBuilder builder, String output, boolean inMemory) {
    this.builder = builder;
    stores = inMemory ? BuiltInDslStoreSuppliers.IN_MEMORY : BuiltInDslStoreSuppliers.ROCKS_DB;
    var orders = builder.stream("orders", Consumed.with(Serdes.String(), Json.of(Placed.class)));
    join(orders.processValues(Positions::new)).to(output, Produced.with(Serdes.String(), Longs.SERDE));
  }

  @Override
  public Table<?> table() {
    var values = List.of(Table.longAt("position", 0), Table.longAt("cents", 1), Table.longAt("other", 2));
    return Table.byText("joined", "customer_id", values);
  }

  public static final class StreamTable extends Joins {
    @Override
    KStream<String, Longs> join(KStream<String, Longs> orders) {
      return orders.join(rates("customers"), Longs::withRate);
    }
  }

  public static final class Global extends Joins {
    @Override
    KStream<String, Longs> join(KStream<String, Longs> orders) {
      var products = builder.globalTable("products", stored("products", Json.of(Row.class)));
      return orders.join(products, (customer, order) -> order.product(), (order, row) -> order.withRate(row.rate));
    }
  }

  public static final class TableTable extends Joins {
    @Override
    KStream<String, Longs> join(KStream<String, Longs> orders) {
      return orders.toTable(stored("latest", Longs.SERDE)).join(rates("customers"), Longs::withRate).toStream();
    }
  }

  public static final class ForeignKey extends Joins {
    @Override
    KStream<String, Longs> join(KStream<String, Longs> orders) {
      var result = Materialized.<String, Longs, KeyValueStore<Bytes, byte[]>>with(Serdes.String(), Longs.SERDE);
      var markers = orders.filter((key, order) -> isMarker(key)).mapValues(order -> order.withRate(0L));
      return orders
          .filterNot((key, order) -> isMarker(key))
          .toTable(stored("latest", Longs.SERDE))
          .join(rates("products"), Longs::product, Longs::withRate, result.withStoreType(stores))
          .toStream()
          .merge(markers);
    }
  }

  /** Always on RocksDB, since the store in memory looks through every time in the window for each record. */
  public static final class StreamStream extends Joins {
    @Override
    KStream<String, Longs> join(KStream<String, Longs> orders) {
      return side(orders, 0).join(
          side(orders, 1),
          (left, right) -> new Longs(Math.max(left.position(), right.position()), left.cents(), right.cents()),
          JoinWindows.ofTimeDifferenceAndGrace(Duration.ofMinutes(5), Duration.ofSeconds(1)),
          StreamJoined.with(Serdes.String(), Longs.SERDE, Longs.SERDE).withDslStoreSuppliers(BuiltInDslStoreSuppliers.ROCKS_DB));
    }

    private static KStream<String, Longs> side(KStream<String, Longs> orders, int parity) {
      return orders.filter((key, order) -> order.other() % 2 == parity || isMarker(key));
    }
  }
}
