import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.module.blackbird.BlackbirdModule;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.state.KeyValueBytesStoreSupplier;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.apache.kafka.streams.state.Stores;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Cache;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;

/**
 * The job of topologies/customer-totals.ts on Kafka Streams. Arguments are name=value: those that start
 * with "job." are read here, and the rest are Kafka Streams' own settings.
 */
public final class StreamsTotals {
  /** Only the fields that the job reads, so that Jackson skips the rest. */
  @JsonIgnoreProperties(ignoreUnknown = true)
  public static final class Order {
    private String status;
    private long cents;

    public void setStatus(String status) {
      this.status = status;
    }

    public void setCents(long cents) {
      this.cents = cents;
    }
  }

  record Total(long orders, long cents) {
    byte[] toBytes() {
      return ByteBuffer.allocate(16).putLong(orders).putLong(cents).array();
    }

    static Total of(byte[] bytes) {
      var buffer = ByteBuffer.wrap(bytes);
      return new Total(buffer.getLong(), buffer.getLong());
    }
  }

  /** A block cache that holds all the state of these workloads. */
  public static final class LargeBlockCache implements RocksDBConfigSetter {
    static {
      RocksDB.loadLibrary();
    }

    private static final Cache CACHE = new LRUCache(1L << 30);

    @Override
    public void setConfig(String store, Options options, Map<String, Object> configs) {
      options.setTableFormatConfig(((BlockBasedTableConfig) options.tableFormatConfig()).setBlockCache(CACHE));
    }

    @Override
    public void close(String store, Options options) {}
  }

  public static void main(String[] args) {
    var config = new Properties();
    for (String arg : args) config.put(arg.split("=", 2)[0], arg.split("=", 2)[1]);
    String output = (String) config.remove("job.output");
    String jdbcUrl = (String) config.remove("job.jdbc");
    boolean inMemory = config.remove("job.store").equals("memory");
    int sinks = Integer.parseInt((String) config.remove("job.sinks"));

    Thread.setDefaultUncaughtExceptionHandler((thread, error) -> die(error));
    for (int sink = 0; sink < sinks; sink++) {
      new Thread(new TotalsSink(config.getProperty("bootstrap.servers"), output, jdbcUrl, sink, sinks)).start();
    }
    if (config.getProperty("num.stream.threads").equals("0")) return;

    var streams = new KafkaStreams(topology(output, inMemory), config);
    streams.setUncaughtExceptionHandler(error -> {
      die(error);
      return null;
    });
    var leave = CloseOptions.groupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> streams.close(leave)));
    streams.start();
  }

  private static Topology topology(String output, boolean inMemory) {
    ObjectReader reader = new ObjectMapper().registerModule(new BlackbirdModule()).readerFor(Order.class);
    Serde<Order> orders = Serdes.serdeFrom(
        (topic, order) -> {
          throw new UnsupportedOperationException("Orders are only read");
        },
        (topic, bytes) -> {
          try {
            return reader.readValue(bytes);
          } catch (IOException error) {
            throw new UncheckedIOException(error);
          }
        });
    Serde<Total> totals = Serdes.serdeFrom(
        (topic, total) -> total == null ? null : total.toBytes(),
        (topic, bytes) -> bytes == null ? null : Total.of(bytes));
    KeyValueBytesStoreSupplier store =
        inMemory ? Stores.inMemoryKeyValueStore("totals") : Stores.persistentTimestampedKeyValueStore("totals");

    var builder = new StreamsBuilder();
    builder.stream("orders", Consumed.with(Serdes.String(), orders))
        .filter((customer, order) -> !order.status.equals("cancelled"))
        .groupByKey()
        .aggregate(
            () -> new Total(0, 0),
            (customer, order, total) -> new Total(total.orders() + 1, total.cents() + order.cents),
            Materialized.<String, Total>as(store).withKeySerde(Serdes.String()).withValueSerde(totals))
        .toStream()
        .to(output, Produced.with(Serdes.String(), totals));
    return builder.build();
  }

  private static void die(Throwable error) {
    error.printStackTrace();
    Runtime.getRuntime().halt(1);
  }
}
