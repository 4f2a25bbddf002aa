import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;

/**
 * Carries its share of Kafka Streams' output into Postgres. It reads all that is committed, keeps the last
 * total of each key, and upserts those as sorted arrays. A total may be written twice with no harm.
 */
record TotalsSink(String brokers, String topic, String jdbcUrl, int share, int shares) implements Runnable {
  private static final int MOST_KEYS = 500_000;
  private static final String UPSERT = """
      insert into customer_totals select * from unnest(?::text[], ?::bigint[], ?::bigint[])
      on conflict (customer_id) do update set orders = excluded.orders, cents = excluded.cents""";

  @Override
  public void run() {
    Map<String, Object> config = Map.of(
        "bootstrap.servers", brokers,
        "group.id", topic + "-sink",
        "isolation.level", "read_committed",
        "auto.offset.reset", "earliest",
        "enable.auto.commit", false,
        "max.poll.records", 100_000,
        "max.partition.fetch.bytes", 8 << 20,
        "receive.buffer.bytes", -1);
    try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new ByteArrayDeserializer());
        var postgres = DriverManager.getConnection(jdbcUrl);
        var upsert = postgres.prepareStatement(UPSERT)) {
      List<TopicPartition> partitions = consumer.partitionsFor(topic).stream()
          .filter(info -> info.partition() % shares == share)
          .map(info -> new TopicPartition(topic, info.partition()))
          .toList();
      consumer.assign(partitions);
      while (true) {
        Map<String, byte[]> latest = new HashMap<>();
        var wait = Duration.ofSeconds(1);
        do {
          for (var record : consumer.poll(wait)) latest.put(record.key(), record.value());
          wait = Duration.ofMillis(1);
        } while (latest.size() < MOST_KEYS && partitions.stream().anyMatch(p -> consumer.currentLag(p).orElse(0) > 0));
        if (latest.isEmpty()) continue;
        write(upsert, latest);
        consumer.commitAsync();
      }
    } catch (SQLException error) {
      throw new IllegalStateException(error);
    }
  }

  private static void write(PreparedStatement upsert, Map<String, byte[]> latest) throws SQLException {
    String[] keys = latest.keySet().toArray(String[]::new);
    Arrays.sort(keys);
    long[] orders = new long[keys.length];
    long[] cents = new long[keys.length];
    for (int i = 0; i < keys.length; i++) {
      var total = StreamsTotals.Total.of(latest.get(keys[i]));
      orders[i] = total.orders();
      cents[i] = total.cents();
    }
    upsert.setObject(1, keys);
    upsert.setObject(2, orders);
    upsert.setObject(3, cents);
    upsert.executeUpdate();
  }
}
