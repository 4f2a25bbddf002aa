import java.time.Duration;
import java.util.ArrayList;
import java.util.Set;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.ProcessorSupplier;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.Stores;

/** The mean of the winning bids in each category, over the auctions that have closed. */
public final class Q4 extends CategoryPrices implements ProcessorSupplier<Bytes, Event, Long, Long> {
  private static final String AUCTIONS = "auctions";
  private static final int CATEGORY = 0, EXPIRES = 1, PRICE = 2;
  /** Seldom, since each scan also passes over what the cache has deleted since the last commit. */
  private static final Duration SCAN_EVERY = Duration.ofSeconds(20);

  /** Keeps each auction's best bid, and sends its category and price once it has closed. */
  private static final class Auctions extends ContextualProcessor<Bytes, Event, Long, Long> {
    private KeyValueStore<Bytes, long[]> open;

    @Override
    public void init(ProcessorContext<Long, Long> context) {
      super.init(context);
      open = context.getStateStore(AUCTIONS);
      context.schedule(SCAN_EVERY, PunctuationType.STREAM_TIME, this::closeBefore);
    }

    @Override
    public void process(Record<Bytes, Event> record) {
      Event event = record.value();
      if (event.kind == Event.Kind.auction) open.put(record.key(), new long[] {event.category, event.expires, 0});
      if (event.kind != Event.Kind.bid) return;
      long[] auction = open.get(record.key());
      if (auction == null || event.at > auction[EXPIRES] || event.price <= auction[PRICE]) return;
      auction[PRICE] = event.price;
      open.put(record.key(), auction);
    }

    private void closeBefore(long time) {
      var closed = new ArrayList<KeyValue<Bytes, long[]>>();
      try (var all = open.all()) {
        all.forEachRemaining(auction -> {
          if (auction.value[EXPIRES] < time) closed.add(auction);
        });
      }
      for (var auction : closed) {
        open.put(auction.key, null);
        if (auction.value[PRICE] > 0) context().forward(new Record<>(auction.value[CATEGORY], auction.value[PRICE], time));
      }
    }
  }

  @Override
  public Processor<Bytes, Event, Long, Long> get() {
    return new Auctions();
  }

  @Override
  public Set<StoreBuilder<?>> stores() {
    var bytes = inMemory ? Stores.inMemoryKeyValueStore(AUCTIONS) : Stores.persistentKeyValueStore(AUCTIONS);
    return Set.of(Stores.keyValueStoreBuilder(bytes, Serdes.Bytes(), LONGS).withCachingEnabled());
  }

  @Override
  void query(KStream<Bytes, Event> events, String output) {
    var sums = events
        .process(this)
        .groupBy((category, price) -> category, Grouped.with(Serdes.Long(), Serdes.Long()))
        .aggregate(
            () -> new long[2],
            (category, price, sum) -> new long[] {sum[0] + 1, sum[1] + price},
            store("prices", Serdes.Long(), LONGS));
    writeMeans(sums, output);
  }
}
