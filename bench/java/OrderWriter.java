import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Utils;

/**
 * Writes seeded orders to the topic "orders" and keeps a plain recount of them. Each line of standard
 * input is a command, and is answered by a line of JSON. A record's timestamp is its order's "placedAt".
 *
 * <p>Among the orders go markers: orders of the customer "marker-P" on partition P, whose cents are the
 * number of records since the last one. So that customer's total says how far P has been committed.
 */
public final class OrderWriter {
  private static final String[] STATUSES = {"placed", "paid", "shipped", "delivered"};
  private static final String[] CURRENCIES = {"EUR", "USD", "GBP", "JPY"};
  private static final String[] COUNTRIES = {"DE", "US", "GB", "JP", "FR", "BR"};
  private static final String[] CHANNELS = {"web", "android", "ios", "store"};
  private static final int BACKLOG_MARKER_GAP = 500;
  private static final int PACED_MARKER_GAP = 50;
  /** A prime above any key count, so that stepping by it visits every key once, out of order. */
  private static final long KEY_STRIDE = 2_654_435_761L;

  private final KafkaProducer<byte[], byte[]> producer;
  private final SplittableRandom random = new SplittableRandom(1);
  private final StringBuilder json = new StringBuilder();
  private final int[] orders;
  private final long[] cents;
  private final long[] written;
  private final long[] marked;
  private final long[] markers;
  private long orderTime = Instant.parse("2025-01-01T00:00:00Z").toEpochMilli();

  /** Arguments: brokers, keys, partitions. */
  public static void main(String[] args) throws Exception {
    var writer = new OrderWriter(args[0], Integer.parseInt(args[1]), Integer.parseInt(args[2]));
    var commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = commands.readLine()) != null; ) {
      String[] words = line.split(" ");
      System.out.println(
          switch (words[0]) {
            case "each-key" -> writer.writeEachKey();
            case "uniform" -> writer.writeUniform(Long.parseLong(words[1]), new BigInteger(words[2]));
            case "pace" -> writer.writePaced(Integer.parseInt(words[1]), commands);
            case "settle" -> writer.settle();
            case "recount" -> writer.recount();
            default -> throw new IllegalArgumentException("Unknown command: " + line);
          });
    }
  }

  private OrderWriter(String brokers, int keys, int partitions) {
    Map<String, Object> config =
        Map.of("bootstrap.servers", brokers, "batch.size", 256 * 1024, "linger.ms", 0, "buffer.memory", 128 << 20);
    producer = new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
    orders = new int[keys];
    cents = new long[keys];
    written = new long[partitions];
    marked = new long[partitions];
    markers = new long[partitions];
  }

  /** One order for every key, none of them cancelled. */
  private String writeEachKey() {
    for (long i = 0; i < orders.length; i++) {
      int partition = order((int) (i * KEY_STRIDE % orders.length), false, null);
      if (unmarked(partition) >= BACKLOG_MARKER_GAP) mark(partition);
    }
    return settle();
  }

  /** Draws {@code count} orders, and writes those whose partition has its bit set. */
  private String writeUniform(long count, BigInteger partitions) {
    for (long i = 0; i < count; i++) {
      int partition = randomOrder(partitions);
      if (unmarked(partition) >= BACKLOG_MARKER_GAP) mark(partition);
    }
    return settle();
  }

  /** Writes until the next command comes. Answers with each marker's partition, position and time. */
  private String writePaced(int perSecond, BufferedReader commands) throws Exception {
    List<String> probes = new ArrayList<>();
    long start = System.nanoTime();
    for (long sent = 0; !commands.ready(); LockSupport.parkNanos(1_000_000)) {
      for (long due = (long) ((System.nanoTime() - start) / 1e9 * perSecond); sent < due; sent++) {
        int partition = randomOrder(null);
        if (unmarked(partition) < PACED_MARKER_GAP) continue;
        double atMs = System.nanoTime() / 1e6;
        mark(partition);
        probes.add("{\"partition\":" + partition + ",\"position\":" + written[partition] + ",\"at\":" + atMs + "}");
      }
    }
    return probes.toString();
  }

  /** Ends every partition with a marker, and answers with the end offsets. */
  private String settle() {
    for (int partition = 0; partition < written.length; partition++) mark(partition);
    producer.flush();
    return Arrays.toString(written);
  }

  /** The number of rows, and the sum of the first 60 bits of the MD5 of each, as Postgres prints it. */
  private String recount() throws Exception {
    var md5 = MessageDigest.getInstance("MD5");
    long rows = 0;
    BigInteger sum = BigInteger.ZERO;
    for (int i = 0; i < orders.length + markers.length; i++) {
      int partition = i - orders.length;
      if (partition < 0 && orders[i] == 0) continue;
      String row =
          partition < 0
              ? "(" + customer(i) + "," + orders[i] + "," + cents[i] + ")"
              : "(marker-" + partition + "," + markers[partition] + "," + marked[partition] + ")";
      sum = sum.add(BigInteger.valueOf(ByteBuffer.wrap(md5.digest(row.getBytes(UTF_8))).getLong() >>> 4));
      rows++;
    }
    return "{\"rows\":" + rows + ",\"digest\":\"" + sum + "\"}";
  }

  private int randomOrder(BigInteger partitions) {
    return order(random.nextInt(orders.length), random.nextInt(20) == 0, partitions);
  }

  /** Writes an order unless {@code partitions} is given and leaves its partition out. */
  private int order(int customer, boolean cancelled, BigInteger partitions) {
    byte[] key = customer(customer).getBytes(UTF_8);
    int partition = Utils.toPositive(Utils.murmur2(key)) % written.length;
    if (partitions != null && !partitions.testBit(partition)) return partition;
    int amount = random.nextInt(99, 50_000);
    send(partition, key, cancelled ? "cancelled" : pick(STATUSES), amount);
    if (!cancelled) {
      orders[customer]++;
      cents[customer] += amount;
    }
    return partition;
  }

  private long unmarked(int partition) {
    return written[partition] - marked[partition];
  }

  private void mark(int partition) {
    send(partition, ("marker-" + partition).getBytes(UTF_8), "paid", unmarked(partition) + 1);
    marked[partition] = written[partition];
    markers[partition]++;
  }

  private void send(int partition, byte[] key, String status, long amount) {
    json.setLength(0);
    json.append("{\"orderId\":\"").append(new UUID(random.nextLong(), random.nextLong()))
        .append("\",\"placedAt\":\"").append(Instant.ofEpochMilli(orderTime += random.nextInt(20)))
        .append("\",\"status\":\"").append(status)
        .append("\",\"sku\":\"SKU-").append(random.nextInt(100_000, 1_000_000))
        .append("\",\"quantity\":").append(random.nextInt(1, 13))
        .append(",\"cents\":").append(amount)
        .append(",\"currency\":\"").append(pick(CURRENCIES))
        .append("\",\"country\":\"").append(pick(COUNTRIES))
        .append("\",\"channel\":\"").append(pick(CHANNELS))
        .append("\"}");
    byte[] value = json.toString().getBytes(UTF_8);
    producer.send(new ProducerRecord<>("orders", partition, orderTime, key, value), (sent, error) -> {
      if (error == null) return;
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    });
    written[partition]++;
  }

  private String pick(String[] choices) {
    return choices[random.nextInt(choices.length)];
  }

  private static String customer(int number) {
    return "customer-" + (10_000_000 + number);
  }
}
