import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.processor.api.ContextualFixedKeyProcessor;
import org.apache.kafka.streams.processor.api.FixedKeyRecord;
import org.apache.kafka.streams.state.Stores;

/** The jobs of inputs/topologies.ts. State and output are bytes in a fixed layout, which is the peer's fastest. */
public final class Inputs {
  public static final class Order { public long cents; }
  public static final class Named { public long cents; public String name; }
  public static final class Noted { public long cents; public String note; }
  public static final class Product { public long cents; public String sku; }
  public static final class Amount { public BigDecimal cents; }
  public static final class Basket { public Buyer buyer; public List<Line> lines; }
  public static final class Buyer { public Address address; }
  public static final class Address { public String city; }
  public static final class Line { public Item item; public long price; }
  public static final class Item { public String sku; }
  public static final class Wide {
    public long n0, n1, n2, n3, n4, n5, n6, n7, n8, n9, n10, n11, n12, n13;
    public String t0, t1, t2, t3, t4, t5, t6, t7, t8, t9, t10, t11, t12, t13;
  }

  /** The count of orders and the sum of cents, with which most states start. */
  private static final int TOTALS = 16;
  private static final int RECENT = 20;

  /** Folds each customer's orders into bytes, and sends on what {@code show} leaves of them. */
  abstract static class Fold<T> implements Job {
    private final Class<T> type;
    private final BiFunction<byte[], T, byte[]> add;
    private final List<Table.Column<byte[]>> columns;

    Fold(Class<T> type, BiFunction<byte[], T, byte[]> add, List<Table.Column<byte[]>> columns) {
      this.type = type;
      this.add = add;
      this.columns = columns;
    }

    byte[] show(byte[] state) {
      return state;
    }

    @Override
    public void build(StreamsBuilder builder, String output, boolean inMemory) {
      var store = inMemory ? Stores.inMemoryKeyValueStore("totals") : Stores.persistentTimestampedKeyValueStore("totals");
      builder.stream("orders", Consumed.with(Serdes.String(), Json.of(type)))
          .groupByKey()
          .aggregate(
              () -> new byte[TOTALS],
              (customer, order, state) -> add.apply(state, order),
              Materialized.<String, byte[]>as(store).withKeySerde(Serdes.String()).withValueSerde(Serdes.ByteArray()))
          .toStream()
          .mapValues(this::show)
          .to(output, Produced.with(Serdes.String(), Serdes.ByteArray()));
    }

    @Override
    public Table<?> table() {
      return Table.byText("results", "customer_id", columns);
    }
  }

  /** The next totals, with room for {@code more} bytes after them. */
  static ByteBuffer counted(byte[] state, long cents, int more) {
    var before = ByteBuffer.wrap(state);
    return ByteBuffer.allocate(TOTALS + more).putLong(before.getLong() + 1).putLong(before.getLong() + cents);
  }

  static byte[] withText(byte[] state, long cents, String text) {
    byte[] bytes = text.getBytes(UTF_8);
    return counted(state, cents, bytes.length).put(bytes).array();
  }

  static List<Table.Column<byte[]>> totalsAnd(Table.Column<byte[]> detail) {
    return List.of(Table.longAt("orders", 0), Table.longAt("cents", 1), detail);
  }

  static final List<Table.Column<byte[]>> WITH_TEXT =
      totalsAnd(Table.text("detail", state -> new String(state, TOTALS, state.length - TOTALS, UTF_8)));
  static final List<Table.Column<byte[]>> WITH_NUMBER = totalsAnd(Table.longAt("detail", 2));

  /** The totals, and the largest of the longs after them. {@code skip} passes what stands before each. */
  static byte[] withLargest(byte[] state, Function<ByteBuffer, ByteBuffer> skip) {
    long largest = 0;
    for (var rest = ByteBuffer.wrap(state).position(TOTALS); rest.hasRemaining(); ) {
      largest = Math.max(largest, skip.apply(rest).getLong());
    }
    return ByteBuffer.allocate(TOTALS + 8).put(state, 0, TOTALS).putLong(largest).array();
  }

  public static final class Sums extends Fold<Order> {
    public Sums() {
      super(Order.class, (state, order) -> counted(state, order.cents, 0).array(), WITH_TEXT.subList(0, 2));
    }
  }

  public static final class Lines extends Fold<Basket> {
    public Lines() {
      super(Basket.class, Lines::add, WITH_TEXT.subList(0, 2));
    }

    static byte[] add(byte[] state, Basket basket) {
      long cents = 0;
      for (var line : basket.lines) cents += line.price;
      return counted(state, cents, 0).array();
    }
  }

  public static final class Names extends Fold<Named> {
    public Names() {
      super(Named.class, (state, order) -> withText(state, order.cents, order.name), WITH_TEXT);
    }
  }

  public static final class Notes extends Fold<Noted> {
    public Notes() {
      super(Noted.class, (state, order) -> withText(state, order.cents, order.note), WITH_TEXT);
    }

    @Override
    byte[] show(byte[] state) {
      return ByteBuffer.allocate(TOTALS + 8).put(state, 0, TOTALS).put(state, state.length - 8, 8).array();
    }
  }

  public static final class Recent extends Fold<Order> {
    public Recent() {
      super(Order.class, Recent::add, WITH_NUMBER);
    }

    static byte[] add(byte[] state, Order order) {
      int kept = Math.min(state.length - TOTALS, 8 * (RECENT - 1));
      return counted(state, order.cents, kept + 8).put(state, state.length - kept, kept).putLong(order.cents).array();
    }

    @Override
    byte[] show(byte[] state) {
      return withLargest(state, rest -> rest);
    }
  }

  /** A map of counts, read from its bytes and written back for each record, as a serde would. */
  public static final class Products extends Fold<Product> {
    public Products() {
      super(Product.class, Products::add, WITH_NUMBER);
    }

    static byte[] add(byte[] state, Product order) {
      var counts = new HashMap<String, Long>(32);
      for (var rest = ByteBuffer.wrap(state).position(TOTALS); rest.hasRemaining(); ) {
        counts.put(readText(rest), rest.getLong());
      }
      boolean isNew = counts.merge(order.sku, 1L, Long::sum) == 1;
      int more = isNew ? 9 + order.sku.getBytes(UTF_8).length : 0;
      var next = counted(state, order.cents, state.length - TOTALS + more);
      counts.forEach((sku, count) -> putText(next, sku).putLong(count));
      return next.array();
    }

    @Override
    byte[] show(byte[] state) {
      return withLargest(state, Inputs::skipText);
    }
  }

  /** The state is a decimal's unscaled value and its scale. */
  public static final class Amounts extends Fold<Amount> {
    public Amounts() {
      super(Amount.class, Amounts::add, List.of(new Table.Column<>(
          "amount", "numeric", rows -> rows.stream().map(state -> total(state).toString()).toArray(String[]::new))));
    }

    static BigDecimal total(byte[] state) {
      var bytes = ByteBuffer.wrap(state);
      return BigDecimal.valueOf(bytes.getLong(), bytes.getInt());
    }

    static byte[] add(byte[] state, Amount order) {
      var sum = total(state).add(order.cents);
      return ByteBuffer.allocate(12).putLong(sum.unscaledValue().longValueExact()).putInt(sum.scale()).array();
    }
  }

  /** Each key's latest record as a row. The table's cache keeps all but that one out of the output. */
  public static final class Copies implements Job {
    private static final int NUMBERS = 15;

    @Override
    public void build(StreamsBuilder builder, String output, boolean inMemory) {
      builder.stream("orders", Consumed.with(Serdes.String(), Json.of(Wide.class)))
          .processValues(Encoder::new)
          .toTable(Materialized.<String, byte[]>as(Stores.inMemoryKeyValueStore("rows"))
              .withKeySerde(Serdes.String()).withValueSerde(Serdes.ByteArray()))
          .toStream()
          .to(output, Produced.with(Serdes.String(), Serdes.ByteArray()));
    }

    static final class Encoder extends ContextualFixedKeyProcessor<String, Wide, byte[]> {
      private final ByteBuffer row = ByteBuffer.allocate(4096);

      @Override
      public void process(FixedKeyRecord<String, Wide> record) {
        var w = record.value();
        row.clear().putLong(context().recordMetadata().orElseThrow().offset() + 1);
        for (long n : new long[] {w.n0, w.n1, w.n2, w.n3, w.n4, w.n5, w.n6, w.n7, w.n8, w.n9, w.n10, w.n11, w.n12, w.n13})
          row.putLong(n);
        for (String t : new String[] {w.t0, w.t1, w.t2, w.t3, w.t4, w.t5, w.t6, w.t7, w.t8, w.t9, w.t10, w.t11, w.t12, w.t13})
          putText(row, t);
        context().forward(record.withValue(Arrays.copyOf(row.array(), row.position())));
      }
    }

    @Override
    public Table<?> table() {
      List<Table.Column<byte[]>> columns = new ArrayList<>(List.of(Table.longAt("position", 0)));
      for (int i = 0; i < 14; i++) {
        int before = i;
        columns.add(Table.longAt("n" + i, 1 + i));
        columns.add(Table.text("t" + i, row -> {
          var rest = ByteBuffer.wrap(row).position(8 * NUMBERS);
          for (int text = 0; text < before; text++) skipText(rest);
          return readText(rest);
        }));
      }
      return Table.byText("results", "customer_id", columns);
    }
  }

  /** Short text, after a byte with its length. */
  static ByteBuffer putText(ByteBuffer to, String text) {
    byte[] bytes = text.getBytes(UTF_8);
    return to.put((byte) bytes.length).put(bytes);
  }

  static String readText(ByteBuffer from) {
    int start = from.position() + 1;
    return new String(from.array(), start, skipText(from).position() - start, UTF_8);
  }

  static ByteBuffer skipText(ByteBuffer from) {
    return from.position(from.position() + 1 + from.get(from.position()));
  }
}
