import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.LongDeserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.WindowStore;

/**
 * What the queries of bench/nexmark/topologies have in common. Input keys stay bytes, and values are rows of
 * longs. Windows send updates through the record cache, since asking for final results turns that cache off.
 */
public abstract class Nexmark implements Job {
  static final Duration WINDOW = Duration.ofSeconds(10);
  /** Behind a repartition, a record is late by the time of the partition that is furthest ahead. */
  static final Duration LONG_GRACE = Duration.ofMinutes(10);

  static final Serde<long[]> LONGS = Serdes.serdeFrom(
      (topic, longs) -> {
        if (longs == null) return null;
        var buffer = ByteBuffer.allocate(8 * longs.length);
        for (long each : longs) buffer.putLong(each);
        return buffer.array();
      },
      (topic, bytes) -> {
        if (bytes == null) return null;
        var buffer = ByteBuffer.wrap(bytes);
        var longs = new long[bytes.length / 8];
        for (int i = 0; i < longs.length; i++) longs[i] = buffer.getLong();
        return longs;
      });

  /** The key of a row that is about one person in one window. */
  record PersonWindow(long person, long start) {
    static final Serde<PersonWindow> SERDE = Serdes.serdeFrom(
        (topic, key) -> ByteBuffer.allocate(16).putLong(key.person).putLong(key.start).array(),
        (topic, bytes) -> new PersonWindow(ByteBuffer.wrap(bytes).getLong(), ByteBuffer.wrap(bytes).getLong(8)));

    static PersonWindow of(Windowed<Long> key, Object value) {
      return new PersonWindow(key.key(), key.window().start());
    }

    static Table<PersonWindow> table(String name, String person, List<Table.Column<byte[]>> values) {
      return new Table<>(
          name,
          SERDE.deserializer(),
          Comparator.comparingLong(PersonWindow::person).thenComparingLong(PersonWindow::start),
          List.of(Table.bigint(person, PersonWindow::person), Table.bigint("start_ms", PersonWindow::start)),
          values);
    }
  }

  boolean inMemory;

  abstract void query(KStream<Bytes, Event> events, String output);

  @Override
  public void build(StreamsBuilder builder, String output, boolean inMemory) {
    this.inMemory = inMemory;
    query(builder.stream("events", Consumed.with(Serdes.Bytes(), Json.of(Event.class))), output);
  }

  <K, V, S extends StateStore> Materialized<K, V, S> store(String name, Serde<K> keys, Serde<V> values) {
    return Materialized.<K, V, S>as(name)
        .withStoreType(inMemory ? BuiltInDslStoreSuppliers.IN_MEMORY : BuiltInDslStoreSuppliers.ROCKS_DB)
        .withKeySerde(keys)
        .withValueSerde(values);
  }

  /** For rows that never change, where a cache would merge nothing. */
  <V> Materialized<Bytes, V, KeyValueStore<Bytes, byte[]>> writtenOnce(String name, Serde<V> values) {
    return this.<Bytes, V, KeyValueStore<Bytes, byte[]>>store(name, Serdes.Bytes(), values).withCachingDisabled();
  }

  /** Keeps closed windows until the cache has been flushed, since the store warns of each that comes later. */
  <V> Materialized<Bytes, V, WindowStore<Bytes, byte[]>> windows(String name, Serde<V> values) {
    return this.<Bytes, V, WindowStore<Bytes, byte[]>>store(name, Serdes.Bytes(), values).withRetention(LONG_GRACE);
  }

  static KStream<Bytes, Event> only(Event.Kind kind, KStream<Bytes, Event> events) {
    return events.filter((key, event) -> event.kind == kind);
  }

  static long idOf(Bytes key) {
    return Long.parseLong(text(key.get()));
  }

  static String text(byte[] bytes) {
    return new String(bytes, StandardCharsets.UTF_8);
  }

  /** The columns of a value that is a row of longs. */
  static List<Table.Column<byte[]>> longs(String... names) {
    return IntStream.range(0, names.length).mapToObj(index -> Table.longAt(names[index], index)).toList();
  }

  static Table<Long> byLong(String name, String key, List<Table.Column<byte[]>> values) {
    var keys = List.of(Table.<Long>bigint(key, id -> id));
    return new Table<>(name, new LongDeserializer(), Comparator.<Long>naturalOrder(), keys, values);
  }
}
