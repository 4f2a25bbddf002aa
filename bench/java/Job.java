import org.apache.kafka.streams.StreamsBuilder;

/** A job on Kafka Streams. Each is a public class in the folder "jobs". */
public interface Job {
  /** Reads its input topics, and writes the topic {@code output}. */
  void build(StreamsBuilder builder, String output, boolean inMemory);

  /** The table that the output is carried into, or null if the topic is the result. */
  Table<?> table();

  /** Carries one share of the output's partitions into the table. */
  default Runnable sink(String brokers, String output, String jdbcUrl, int share, int shares) {
    return new PostgresSink<>(table(), brokers, output, jdbcUrl, share, shares);
  }
}
