import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Prints how many committed records a topic has, and a hash of their keys, values, times and order. */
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
      long[] hashes = new long[partitions.size()];
      long records = 0;
      while (partitions.stream().anyMatch(p -> consumer.position(p) < ends.get(p))) {
        for (var record : consumer.poll(Duration.ofMillis(100))) {
          long hash = 31 * (31 * record.timestamp() + Arrays.hashCode(record.key())) + Arrays.hashCode(record.value());
          hashes[record.partition()] = 1_000_003 * hashes[record.partition()] + hash;
          records++;
        }
      }
      System.out.println("{\"rows\":" + records + ",\"digest\":\"" + Arrays.toString(hashes) + "\"}");
    }
  }
}
