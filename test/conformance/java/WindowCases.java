import static java.time.Duration.ofMillis;

import java.time.Duration;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Aggregator;
import org.apache.kafka.streams.kstream.EmitStrategy;
import org.apache.kafka.streams.kstream.KGroupedStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Merger;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.SlidingWindows;
import org.apache.kafka.streams.kstream.Suppressed;
import org.apache.kafka.streams.kstream.Suppressed.BufferConfig;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.processor.StateStore;

/** The other side of cases/windows.ts. */
final class WindowCases {
  static final Duration GRACE = ofMillis(5);
  static final TimeWindows TUMBLING = TimeWindows.ofSizeAndGrace(ofMillis(10), GRACE);
  static final TimeWindows HOPPING = TUMBLING.advanceBy(ofMillis(4));
  static final SlidingWindows SLIDING = SlidingWindows.ofTimeDifferenceAndGrace(ofMillis(10), GRACE);
  static final SessionWindows SESSION = SessionWindows.ofInactivityGapAndGrace(ofMillis(4), GRACE);
  static final Aggregator<String, String, String> ADD = (key, value, total) -> total + "+" + value;
  static final Merger<String, String> MERGE = (key, one, other) -> one + other;
  static final EmitStrategy FINALS = EmitStrategy.onWindowClose();

  /** By default a store in memory may drop a window just before it closes, or before its final is sent. */
  static <V, S extends StateStore> Materialized<String, V, S> kept() {
    return Materialized.<String, V, S>as("totals").withRetention(Duration.ofDays(1));
  }

  static KGroupedStream<String, String> grouped(StreamsBuilder builder) {
    return TableCases.grouped(builder);
  }

  static void write(KTable<Windowed<String>, ?> table) {
    table
        .toStream()
        .map(
            (key, value) ->
                KeyValue.pair(
                    key.key() + " " + key.window().start() + " " + key.window().end(),
                    value == null ? null : value.toString()))
        .to("out");
  }

  static void tumblingCount(StreamsBuilder builder) {
    write(grouped(builder).windowedBy(TUMBLING).count());
  }

  static void tumblingWithoutGrace(StreamsBuilder builder) {
    write(grouped(builder).windowedBy(TimeWindows.ofSizeWithNoGrace(ofMillis(10))).reduce((a, b) -> a + "+" + b));
  }

  static void tumblingDeletes(StreamsBuilder builder) {
    write(
        grouped(builder)
            .windowedBy(TUMBLING)
            .aggregate(() -> "", (key, value, total) -> value.contains("z") ? null : total + key + value));
  }

  static void tumblingFinals(StreamsBuilder builder) {
    write(grouped(builder).windowedBy(TUMBLING).emitStrategy(FINALS).aggregate(() -> "", ADD, kept()));
  }

  static void tumblingByNewKey(StreamsBuilder builder) {
    write(StreamCases.in(builder).groupBy((key, value) -> value.substring(0, 1)).windowedBy(TUMBLING).count());
  }

  static void tumblingCogroup(StreamsBuilder builder) {
    write(TableCases.cogrouped(builder).windowedBy(TUMBLING).aggregate(() -> ""));
  }

  static void tumblingAfterFilter(StreamsBuilder builder) {
    write(StreamCases.in(builder).filter((key, value) -> !value.contains("x")).groupByKey().windowedBy(TUMBLING).count());
  }

  static void hopping(StreamsBuilder builder) {
    write(grouped(builder).windowedBy(HOPPING).aggregate(() -> "", ADD));
  }

  static void hoppingFinals(StreamsBuilder builder) {
    write(grouped(builder).windowedBy(HOPPING).emitStrategy(FINALS).aggregate(() -> "", ADD, kept()));
  }

  static void sliding(StreamsBuilder builder) {
    write(grouped(builder).windowedBy(SLIDING).aggregate(() -> "", ADD, kept()));
  }

  static void slidingCount(StreamsBuilder builder) {
    write(grouped(builder).windowedBy(SLIDING).count(kept()));
  }

  static void slidingReduce(StreamsBuilder builder) {
    write(grouped(builder).windowedBy(SLIDING).reduce((a, b) -> a + "+" + b, kept()));
  }

  static void slidingFinals(StreamsBuilder builder) {
    write(grouped(builder).windowedBy(SLIDING).emitStrategy(FINALS).aggregate(() -> "", ADD, kept()));
  }

  static void slidingCogroup(StreamsBuilder builder) {
    write(TableCases.cogrouped(builder).windowedBy(SLIDING).aggregate(() -> "", kept()));
  }

  static void session(StreamsBuilder builder) {
    write(grouped(builder).windowedBy(SESSION).aggregate(() -> "", ADD, MERGE, kept()));
  }

  static void sessionCount(StreamsBuilder builder) {
    write(grouped(builder).windowedBy(SESSION).count(kept()));
  }

  static void sessionReduce(StreamsBuilder builder) {
    write(grouped(builder).windowedBy(SESSION).reduce((a, b) -> a + "+" + b, kept()));
  }

  static void sessionFinals(StreamsBuilder builder) {
    write(grouped(builder).windowedBy(SESSION).emitStrategy(FINALS).aggregate(() -> "", ADD, MERGE, kept()));
  }

  static void sessionCogroup(StreamsBuilder builder) {
    write(TableCases.cogrouped(builder).windowedBy(SESSION).aggregate(() -> "", MERGE, kept()));
  }

  static void sessionAsShipped(StreamsBuilder builder) {
    write(grouped(builder).windowedBy(SESSION).count());
  }

  static void sessionFromInitial(StreamsBuilder builder) {
    write(grouped(builder).windowedBy(SESSION).aggregate(() -> "0", ADD, MERGE));
  }

  static void suppress(StreamsBuilder builder) {
    TableCases.write(TableCases.rows(builder).suppress(Suppressed.untilTimeLimit(ofMillis(10), BufferConfig.unbounded())));
  }
}
