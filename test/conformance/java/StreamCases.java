import java.util.List;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Branched;
import org.apache.kafka.streams.kstream.KStream;

/** The other side of cases/streams.ts. */
final class StreamCases {
  static KStream<String, String> in(StreamsBuilder builder) {
    return builder.stream("in");
  }

  static boolean has(String value, String letter) {
    return value != null && value.contains(letter);
  }

  static String initial(String value) {
    return value == null || has(value, "z") ? null : value.substring(0, 1);
  }

  static void filter(StreamsBuilder builder) {
    in(builder).filter((key, value) -> !has(value, "x")).to("out");
  }

  static void mapValues(StreamsBuilder builder) {
    in(builder).mapValues((key, value) -> has(value, "x") ? null : key + ":" + value).to("out");
  }

  static void map(StreamsBuilder builder) {
    in(builder).map((key, value) -> KeyValue.pair(value, key)).to("out");
  }

  static void flatMap(StreamsBuilder builder) {
    in(builder)
        .flatMap(
            (key, value) ->
                has(value, "x") ? List.of() : List.of(KeyValue.pair(value, key), KeyValue.pair(key, value)))
        .to("out");
  }

  static void flatMapValues(StreamsBuilder builder) {
    in(builder).flatMapValues(value -> has(value, "x") ? List.of() : List.of(value + "1", value + "2")).to("out");
  }

  static void selectKey(StreamsBuilder builder) {
    in(builder).selectKey((key, value) -> initial(value)).to("out");
  }

  static void peek(StreamsBuilder builder) {
    int[] seen = {0};
    in(builder).peek((key, value) -> seen[0]++).mapValues(value -> seen[0] + ":" + value).to("out");
  }

  static void split(StreamsBuilder builder) {
    in(builder)
        .split()
        .branch((key, value) -> has(value, "x"), Branched.withConsumer(branch -> branch.to("out")))
        .branch((key, value) -> "a".equals(key), Branched.withConsumer(branch -> branch.to("out2")))
        .defaultBranch(Branched.withConsumer(branch -> branch.to("out3")));
  }

  static void merge(StreamsBuilder builder) {
    in(builder).merge(builder.<String, String>stream("other").mapValues(value -> "other " + value)).to("out");
  }

  static void severalTopics(StreamsBuilder builder) {
    builder.stream(List.of("in", "other")).to("out");
  }

  static void severalSteps(StreamsBuilder builder) {
    KStream<String, String> in = in(builder);
    in.mapValues(value -> "first " + value).to("out");
    in.mapValues(value -> "second " + value).to("out");
  }

  static void repartition(StreamsBuilder builder) {
    in(builder).selectKey((key, value) -> initial(value)).repartition().to("out");
  }
}
