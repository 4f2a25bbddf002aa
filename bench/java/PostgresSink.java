import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * Carries its share of Kafka Streams' output into Postgres. It reads all that is committed, keeps the last
 * value of each key, and writes those as sorted arrays. A row may be written twice with no harm.
 */
record PostgresSink<K>(Table<K> table, String brokers, String topic, String jdbcUrl, int share, int shares)
    implements Runnable {
  private static final int MOST_KEYS = 500_000;

  @Override
  public void run() {
    try (var consumer = consumer();
        var postgres = DriverManager.getConnection(jdbcUrl);
        var upsert = postgres.prepareStatement(table.upsertSql());
        var delete = postgres.prepareStatement(table.deleteSql())) {
      var partitions = consumer.assignment();
      while (true) {
        Map<K, byte[]> latest = new HashMap<>();
        var wait = Duration.ofSeconds(1);
        do {
          for (var record : consumer.poll(wait)) latest.put(record.key(), record.value());
          wait = Duration.ofMillis(1);
        } while (latest.size() < MOST_KEYS && partitions.stream().anyMatch(p -> consumer.currentLag(p).orElse(0) > 0));
        if (latest.isEmpty()) continue;
        write(upsert, delete, latest);
        consumer.commitAsync();
      }
    } catch (SQLException error) {
      throw new IllegalStateException(error);
    }
  }

  /** A consumer of what is committed in this share of the partitions. */
  KafkaConsumer<K, byte[]> consumer() {
    Map<String, Object> config = Map.of(
        "bootstrap.servers", brokers,
        "group.id", topic + "-sink",
        "isolation.level", "read_committed",
        "auto.offset.reset", "earliest",
        "enable.auto.commit", false,
        "max.poll.records", 100_000,
        "max.partition.fetch.bytes", 8 << 20,
        "receive.buffer.bytes", -1);
    var consumer = new KafkaConsumer<>(config, table.key(), new ByteArrayDeserializer());
    List<TopicPartition> partitions = consumer.partitionsFor(topic).stream()
        .filter(info -> info.partition() % shares == share)
        .map(info -> new TopicPartition(topic, info.partition()))
        .toList();
    consumer.assign(partitions);
    return consumer;
  }

  private void write(PreparedStatement upsert, PreparedStatement delete, Map<K, byte[]> latest) throws SQLException {
    var rows = new ArrayList<>(latest.entrySet());
    rows.sort(Map.Entry.comparingByKey(table.order()));
    List<K> kept = new ArrayList<>(rows.size());
    List<byte[]> values = new ArrayList<>(rows.size());
    List<K> deleted = new ArrayList<>();
    for (var row : rows) {
      (row.getValue() == null ? deleted : kept).add(row.getKey());
      if (row.getValue() != null) values.add(row.getValue());
    }
    if (!deleted.isEmpty()) {
      bind(delete, 1, table.keys(), deleted);
      delete.executeUpdate();
    }
    bind(upsert, 1, table.keys(), kept);
    bind(upsert, 1 + table.keys().size(), table.values(), values);
    upsert.executeUpdate();
  }

  private static <T> void bind(PreparedStatement statement, int first, List<Table.Column<T>> columns, List<T> rows)
      throws SQLException {
    for (var column : columns) statement.setObject(first++, column.array().apply(rows));
  }
}
