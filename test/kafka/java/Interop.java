import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * The Java client, driven by a script on standard input. A record is written as its timestamp, key, value
 * and headers (name, value, ...), with bytes in hex and "-" for null, all parted by commas.
 *
 * <pre>
 * producer NAME [SETTING=VALUE ...]
 * send NAME TOPIC RECORD
 * begin|flush|commit|abort NAME
 * halt now                            exits without ending any transaction
 * dump TOPIC [PARTITION]              prints a partition, by default 0, read committed, as OFFSET,RECORD
 * </pre>
 */
public class Interop {
  public static void main(String[] args) throws Exception {
    var producers = new HashMap<String, KafkaProducer<byte[], byte[]>>();
    for (var line : new BufferedReader(new InputStreamReader(System.in)).lines().toList()) {
      var words = line.split(" ");
      var producer = producers.get(words[1]);
      switch (words[0]) {
        case "producer" -> producers.put(words[1], producer(args[0], words));
        case "send" -> producer.send(record(words[2], words[3].split(",", -1)), (sent, error) -> {
          if (error == null) return;
          error.printStackTrace();
          Runtime.getRuntime().halt(1);
        });
        case "begin" -> producer.beginTransaction();
        case "flush" -> producer.flush();
        case "commit" -> producer.commitTransaction();
        case "abort" -> producer.abortTransaction();
        case "halt" -> Runtime.getRuntime().halt(0);
        case "dump" -> dump(args[0], new TopicPartition(words[1], words.length > 2 ? Integer.parseInt(words[2]) : 0));
        default -> throw new IllegalArgumentException(line);
      }
    }
    producers.values().forEach(KafkaProducer::close);
  }

  static KafkaProducer<byte[], byte[]> producer(String brokers, String[] words) {
    var settings = new HashMap<String, Object>(
        Map.of("bootstrap.servers", brokers, "linger.ms", 10_000, "batch.size", 900_000));
    for (int i = 2; i < words.length; i++) settings.put(words[i].split("=")[0], words[i].split("=")[1]);
    var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
    if (settings.containsKey("transactional.id")) producer.initTransactions();
    return producer;
  }

  static ProducerRecord<byte[], byte[]> record(String topic, String[] fields) {
    var record = new ProducerRecord<>(topic, null, Long.valueOf(fields[0]), bytes(fields[1]), bytes(fields[2]));
    for (int i = 3; i < fields.length; i += 2) {
      record.headers().add(new String(bytes(fields[i]), UTF_8), bytes(fields[i + 1]));
    }
    return record;
  }

  static void dump(String brokers, TopicPartition partition) {
    Map<String, Object> settings =
        Map.of("bootstrap.servers", brokers, "isolation.level", "read_committed", "fetch.max.wait.ms", 10);
    try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      consumer.assign(List.of(partition));
      consumer.seek(partition, 0);
      long end = consumer.endOffsets(List.of(partition)).get(partition);
      while (consumer.position(partition) < end) {
        for (var record : consumer.poll(Duration.ofMillis(100))) {
          var line = new StringBuilder();
          line.append(record.offset() + "," + record.timestamp() + "," + hex(record.key()) + "," + hex(record.value()));
          for (var header : record.headers()) {
            line.append("," + hex(header.key().getBytes(UTF_8)) + "," + hex(header.value()));
          }
          System.out.println(line);
        }
      }
    }
  }

  static byte[] bytes(String hex) {
    return hex.equals("-") ? null : HexFormat.of().parseHex(hex);
  }

  static String hex(byte[] bytes) {
    return bytes == null ? "-" : HexFormat.of().formatHex(bytes);
  }
}
