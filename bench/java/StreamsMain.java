import java.util.Map;
import java.util.Properties;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Cache;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;

/**
 * Runs a {@link Job} on Kafka Streams. Arguments are name=value: those that start with "job." are read
 * here, and the rest are Kafka Streams' own settings.
 */
public final class StreamsMain {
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

  public static void main(String[] args) throws Exception {
    var config = new Properties();
    for (String arg : args) config.put(arg.split("=", 2)[0], arg.split("=", 2)[1]);
    var job = (Job) Class.forName((String) config.remove("job.class")).getConstructor().newInstance();
    String output = (String) config.remove("job.output");
    String jdbcUrl = (String) config.remove("job.jdbc");
    boolean inMemory = config.remove("job.store").equals("memory");
    int sinks = Integer.parseInt((String) config.remove("job.sinks"));

    Thread.setDefaultUncaughtExceptionHandler((thread, error) -> die(error));
    String brokers = config.getProperty("bootstrap.servers");
    for (int sink = 0; job.table() != null && sink < sinks; sink++) {
      new Thread(job.sink(brokers, output, jdbcUrl, sink, sinks)).start();
    }
    if (config.getProperty("num.stream.threads").equals("0")) return;

    var builder = new StreamsBuilder();
    job.build(builder, output, inMemory);
    var streams = new KafkaStreams(builder.build(), config);
    streams.setUncaughtExceptionHandler(error -> {
      die(error);
      return null;
    });
    var leave = CloseOptions.groupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> streams.close(leave)));
    streams.start();
  }

  private static void die(Throwable error) {
    error.printStackTrace();
    Runtime.getRuntime().halt(1);
  }
}
