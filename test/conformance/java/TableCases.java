import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.CogroupedKStream;
import org.apache.kafka.streams.kstream.KGroupedStream;
import org.apache.kafka.streams.kstream.KGroupedTable;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;

/** The other side of cases/tables.ts. */
final class TableCases {
  static KTable<String, String> rows(StreamsBuilder builder) {
    return builder.table("in", Materialized.as("rows"));
  }

  static KGroupedStream<String, String> grouped(StreamsBuilder builder) {
    return StreamCases.in(builder).groupByKey();
  }

  static CogroupedKStream<String, String> cogrouped(StreamsBuilder builder) {
    return grouped(builder)
        .<String>cogroup((key, value, total) -> total + "+" + value)
        .cogroup(builder.<String, String>stream("other").groupByKey(), (key, value, total) -> total + "-" + value);
  }

  static KGroupedTable<String, String> regrouped(StreamsBuilder builder) {
    return rows(builder).groupBy((key, value) -> KeyValue.pair(StreamCases.initial(value), value));
  }

  static void write(KTable<String, ?> table) {
    table.toStream().mapValues(value -> value == null ? null : value.toString()).to("out");
  }

  static void table(StreamsBuilder builder) {
    write(rows(builder));
  }

  static void filter(StreamsBuilder builder) {
    write(rows(builder).filter((key, value) -> !value.contains("x")));
  }

  static void mapValues(StreamsBuilder builder) {
    write(rows(builder).mapValues((key, value) -> value.contains("x") ? null : key + ":" + value));
  }

  static void toTable(StreamsBuilder builder) {
    write(StreamCases.in(builder).toTable(Materialized.as("rows")));
  }

  static void toTableByNewKey(StreamsBuilder builder) {
    write(StreamCases.in(builder).selectKey((key, value) -> StreamCases.initial(value)).toTable(Materialized.as("rows")));
  }

  static void count(StreamsBuilder builder) {
    write(grouped(builder).count());
  }

  static void reduce(StreamsBuilder builder) {
    write(grouped(builder).reduce((total, value) -> value.contains("z") ? null : total + "+" + value));
  }

  static void aggregate(StreamsBuilder builder) {
    write(grouped(builder).aggregate(() -> "0", (key, value, total) -> value.contains("z") ? null : total + key + value));
  }

  static void groupBy(StreamsBuilder builder) {
    write(StreamCases.in(builder).groupBy((key, value) -> StreamCases.initial(value)).count());
  }

  static void cogroup(StreamsBuilder builder) {
    write(cogrouped(builder).aggregate(() -> "0"));
  }

  static void countRows(StreamsBuilder builder) {
    write(regrouped(builder).count());
  }

  static void reduceRows(StreamsBuilder builder) {
    write(regrouped(builder).reduce((total, value) -> total + "+" + value, (total, value) -> total + "-" + value));
  }

  static void aggregateRows(StreamsBuilder builder) {
    write(
        regrouped(builder)
            .aggregate(
                () -> "0",
                (key, value, total) -> total + "+" + value,
                (key, value, total) -> total.length() > 20 ? null : total + "-" + value));
  }

  static void countFilteredRows(StreamsBuilder builder) {
    write(
        rows(builder)
            .filter((key, value) -> !value.contains("x"))
            .groupBy((key, value) -> KeyValue.pair("all", value))
            .count());
  }
}
