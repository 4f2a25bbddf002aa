import com.fasterxml.jackson.databind.ObjectMapper;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.StreamsConfig.InternalConfig;
import org.apache.kafka.streams.TopologyConfig;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers;

/**
 * Reads trials as JSON, runs each on Kafka Streams' test driver, and prints the outcomes. A trial names a
 * static method that takes a StreamsBuilder. Keys and values are strings, and stores are in memory.
 */
public final class Conformance {
  public record Input(String topic, String key, String value, long time) {}

  public record Trial(String suite, String method, List<Input> input) {}

  public record Outcome(Map<String, List<List<Object>>> outputs, long refused) {}

  public static void main(String[] args) throws Exception {
    ObjectMapper json = new ObjectMapper();
    List<Object> outcomes = new ArrayList<>();
    for (Trial trial : json.readValue(System.in, Trial[].class)) {
      try {
        outcomes.add(run(trial));
      } catch (Exception error) {
        outcomes.add(error + ", caused by " + error.getCause());
      }
    }
    json.writeValue(System.out, outcomes);
  }

  private static Outcome run(Trial trial) throws Exception {
    Properties settings = settings();
    StreamsBuilder builder = new StreamsBuilder(new TopologyConfig(new StreamsConfig(settings)));
    Method method = Class.forName(trial.suite).getDeclaredMethod(trial.method, StreamsBuilder.class);
    method.invoke(null, builder);
    try (TopologyTestDriver driver = new TopologyTestDriver(builder.build(), settings)) {
      StringSerializer text = new StringSerializer();
      for (Input input : trial.input) {
        driver.createInputTopic(input.topic, text, text).pipeInput(input.key, input.value, input.time);
      }
      return new Outcome(outputs(driver), dropped(driver));
    }
  }

  private static Map<String, List<List<Object>>> outputs(TopologyTestDriver driver) {
    StringDeserializer text = new StringDeserializer();
    Map<String, List<List<Object>>> outputs = new HashMap<>();
    for (String topic : driver.producedTopicNames()) {
      if (!topic.startsWith("out")) continue;
      outputs.put(
          topic,
          driver.createOutputTopic(topic, text, text).readRecordsToList().stream()
              .map(record -> Arrays.<Object>asList(record.key(), record.value(), record.timestamp()))
              .toList());
    }
    return outputs;
  }

  private static long dropped(TopologyTestDriver driver) {
    return driver.metrics().values().stream()
        .filter(metric -> metric.metricName().name().equals("dropped-records-total"))
        .mapToLong(metric -> ((Number) metric.metricValue()).longValue())
        .sum();
  }

  /** With no cache and no pause between emissions, the output does not depend on the wall clock. */
  private static Properties settings() {
    Properties settings = new Properties();
    settings.put(StreamsConfig.APPLICATION_ID_CONFIG, "conformance");
    settings.put(StreamsConfig.BOOTSTRAP_SERVERS_CONFIG, "unused:1");
    settings.put(StreamsConfig.STATE_DIR_CONFIG, System.getenv("STATE_DIR"));
    settings.put(StreamsConfig.DEFAULT_KEY_SERDE_CLASS_CONFIG, Serdes.StringSerde.class);
    settings.put(StreamsConfig.DEFAULT_VALUE_SERDE_CLASS_CONFIG, Serdes.StringSerde.class);
    settings.put(StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG, 0);
    settings.put(
        StreamsConfig.DSL_STORE_SUPPLIERS_CLASS_CONFIG, BuiltInDslStoreSuppliers.InMemoryDslStoreSuppliers.class);
    settings.put(InternalConfig.EMIT_INTERVAL_MS_KSTREAMS_WINDOWED_AGGREGATION, 0L);
    settings.put(InternalConfig.EMIT_INTERVAL_MS_KSTREAMS_OUTER_JOIN_SPURIOUS_RESULTS_FIX, 0L);
    return settings;
  }
}
