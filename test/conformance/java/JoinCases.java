import static java.time.Duration.ofMillis;

import java.util.HashSet;
import java.util.Set;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Branched;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.Joined;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.ValueJoiner;
import org.apache.kafka.streams.state.Stores;

/** The other side of cases/joins.ts. */
final class JoinCases {
  static final ValueJoiner<String, String, String> PAIR = (left, right) -> left + "+" + right;
  static final JoinWindows WITHIN = JoinWindows.ofTimeDifferenceAndGrace(ofMillis(6), ofMillis(5));
  static final JoinWindows SKEWED = WITHIN.before(ofMillis(3));

  static KStream<String, String> in(StreamsBuilder builder) {
    return builder.stream("in");
  }

  static KStream<String, String> other(StreamsBuilder builder) {
    return builder.stream("other");
  }

  static KTable<String, String> table(StreamsBuilder builder, String topic) {
    return builder.table(topic, Materialized.as(topic + "-rows"));
  }

  static KTable<String, String> versioned(StreamsBuilder builder, long historyMs) {
    return builder.table("other", Materialized.as(Stores.persistentVersionedKeyValueStore("rows", ofMillis(historyMs))));
  }

  static void sorted(KStream<String, String> results) {
    results
        .split()
        .branch((key, value) -> value.endsWith("+null"), Branched.withConsumer(branch -> branch.to("out2")))
        .branch((key, value) -> value.startsWith("null+"), Branched.withConsumer(branch -> branch.to("out3")))
        .defaultBranch(Branched.withConsumer(branch -> branch.to("out")));
  }

  static void withoutIdleTombstones(KTable<String, String> table) {
    Set<String> present = new HashSet<>();
    table.toStream().filter((key, value) -> value == null ? present.remove(key) : present.add(key) || true).to("out");
  }

  static void streams(StreamsBuilder builder) {
    in(builder).join(other(builder), PAIR, WITHIN).to("out");
  }

  static void streamsSkewed(StreamsBuilder builder) {
    in(builder).join(other(builder), PAIR, SKEWED).to("out");
  }

  static void streamWithItself(StreamsBuilder builder) {
    KStream<String, String> in = in(builder);
    in.join(in, PAIR, WITHIN).to("out");
  }

  static void streamsLeft(StreamsBuilder builder) {
    sorted(in(builder).leftJoin(other(builder), PAIR, SKEWED));
  }

  static void streamsOuter(StreamsBuilder builder) {
    sorted(in(builder).outerJoin(other(builder), PAIR, SKEWED));
  }

  static void streamsOuterUnsorted(StreamsBuilder builder) {
    in(builder).outerJoin(other(builder), PAIR, WITHIN).to("out");
  }

  static void streamTable(StreamsBuilder builder) {
    in(builder).join(table(builder, "other"), PAIR).to("out");
  }

  static void streamTableLeft(StreamsBuilder builder) {
    in(builder).leftJoin(table(builder, "other"), PAIR).to("out");
  }

  static void streamTableByNewKey(StreamsBuilder builder) {
    var rows = table(builder, "other").filter((key, value) -> !value.contains("x")).mapValues(value -> value + "!");
    in(builder).selectKey((key, value) -> StreamCases.initial(value)).leftJoin(rows, PAIR).to("out");
  }

  static void streamVersioned(StreamsBuilder builder) {
    in(builder).leftJoin(versioned(builder, 40), PAIR).to("out");
  }

  static void streamVersionedWithGrace(StreamsBuilder builder) {
    Joined<String, String, String> grace = Joined.<String, String, String>as("join").withGracePeriod(ofMillis(8));
    in(builder).leftJoin(versioned(builder, 1000), PAIR, grace).to("out");
  }

  static void versionedUpdates(StreamsBuilder builder) {
    versioned(builder, 40).toStream().to("out");
  }

  static void global(StreamsBuilder builder) {
    in(builder).join(builder.<String, String>globalTable("other"), (key, value) -> StreamCases.initial(value), PAIR).to("out");
  }

  static void globalLeft(StreamsBuilder builder) {
    in(builder).leftJoin(builder.<String, String>globalTable("other"), (key, value) -> StreamCases.initial(value), PAIR).to("out");
  }

  static void tables(StreamsBuilder builder) {
    table(builder, "in").join(table(builder, "other"), PAIR).toStream().to("out");
  }

  static void tablesLeft(StreamsBuilder builder) {
    table(builder, "in").leftJoin(table(builder, "other"), PAIR).toStream().to("out");
  }

  static void tablesOuter(StreamsBuilder builder) {
    table(builder, "in").outerJoin(table(builder, "other"), PAIR).toStream().to("out");
  }

  static KTable<String, String> byForeignKey(StreamsBuilder builder) {
    return table(builder, "in").join(table(builder, "other"), value -> StreamCases.initial(value), PAIR);
  }

  static void foreignKey(StreamsBuilder builder) {
    withoutIdleTombstones(byForeignKey(builder));
  }

  static void foreignKeyLeft(StreamsBuilder builder) {
    withoutIdleTombstones(table(builder, "in").leftJoin(table(builder, "other"), value -> StreamCases.initial(value), PAIR));
  }

  static void foreignKeyAsShipped(StreamsBuilder builder) {
    byForeignKey(builder).toStream().to("out");
  }
}
