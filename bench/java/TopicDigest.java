import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Prints how many committed records a topic has, and a hash of their contents, partitions and order by key. */
public final class TopicDigest {
  /** Arguments: brokers, topic. */
  public static void main(String[] args) {
    Map<String, Object> config = Map.of(
        "bootstrap.servers", args[0],
        "isolation.level", "read_committed",
        "auto.offset.reset", "earliest",
        "max.poll.records", 10_000,
        "receive.buffer.bytes", -1);
    try (var consumer = new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      var partitions = consumer.partitionsFor(args[1]).stream().map(p -> new TopicPartition(args[1], p.partition())).toList();
      consumer.assign(partitions);
      var ends = consumer.endOffsets(partitions);
      var hashes = new HashMap<ByteBuffer, Long>();
      long records = 0;
      while (partitions.stream().anyMatch(p -> consumer.position(p) < ends.get(p))) {
        for (var record : consumer.poll(Duration.ofMillis(100))) {
          long hash = 31 * (31 * record.timestamp() + Arrays.hashCode(record.key())) + Arrays.hashCode(record.value());
          hashes.merge(ByteBuffer.wrap(record.key()), 31 * hash + record.partition(), (a, b) -> 1_000_003 * a + b);
          records++;
        }
      }
      long digest = hashes.values().stream().mapToLong(Long::longValue).sum();
      System.out.println("{\"rows\":" + records + ",\"digest\":\"" + digest + "\"}");
    }
  }
}
