import static java.util.stream.Collectors.joining;

import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** How a job's output records become rows. A key needs {@code equals}, and a null value deletes its row. */
public record Table<K>(
    String name, Deserializer<K> key, Comparator<K> order, List<Column<K>> keys, List<Column<byte[]>> values) {

  /** A column, and how to make its array for some rows. */
  public record Column<T>(String name, String type, Function<List<T>, Object> array) {}

  public static <T> Column<T> text(String name, Function<T, String> cell) {
    return new Column<>(name, "text", rows -> rows.stream().map(cell).toArray(String[]::new));
  }

  public static <T> Column<T> bigint(String name, ToLongFunction<T> cell) {
    return new Column<>(name, "bigint", rows -> rows.stream().mapToLong(cell).toArray());
  }

  /** The long at this index, in a value that is a row of longs. */
  public static Column<byte[]> longAt(String name, int index) {
    return bigint(name, bytes -> ByteBuffer.wrap(bytes).getLong(8 * index));
  }

  /** A table whose key is one text column. */
  public static Table<String> byText(String name, String key, List<Column<byte[]>> values) {
    return new Table<>(name, new StringDeserializer(), Comparator.naturalOrder(), List.of(text(key, k -> k)), values);
  }

  String upsertSql() {
    List<Column<?>> all = Stream.<Column<?>>concat(keys.stream(), values.stream()).toList();
    String sets = values.stream().map(c -> c.name() + " = excluded." + c.name()).collect(joining(", "));
    return "insert into %s (%s) select * from %s on conflict (%s) do update set %s"
        .formatted(name, names(all), unnest(all), names(keys), sets);
  }

  String deleteSql() {
    return "delete from %s where (%s) in (select * from %s)".formatted(name, names(keys), unnest(keys));
  }

  private static String names(List<? extends Column<?>> columns) {
    return columns.stream().map(Column::name).collect(joining(", "));
  }

  private static String unnest(List<? extends Column<?>> columns) {
    return columns.stream().map(c -> "?::" + c.type() + "[]").collect(joining(", ", "unnest(", ")"));
  }
}
