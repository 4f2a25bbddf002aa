import java.util.List;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Produced;

/** Who in three states sells in one category. A person is a name, a city and a state, with tabs between. */
public final class Q3 extends Nexmark {
  private static final List<String> STATES = List.of("OR", "ID", "CA");

  @Override
  void query(KStream<Bytes, Event> events, String output) {
    KTable<Bytes, String> people = only(Event.Kind.person, events)
        .filter((id, person) -> STATES.contains(person.state))
        .mapValues(person -> String.join("\t", person.name, person.city, person.state))
        .toTable(writtenOnce("people", Serdes.String()));
    only(Event.Kind.auction, events)
        .filter((id, auction) -> auction.category == 10)
        .mapValues(auction -> Long.toString(auction.seller))
        .toTable(writtenOnce("sellers", Serdes.String()))
        .join(people, seller -> Bytes.wrap(seller.getBytes()), (seller, person) -> person)
        .toStream((auction, person) -> idOf(auction))
        .to(output, Produced.with(Serdes.Long(), Serdes.String()));
  }

  @Override
  public Table<?> table() {
    return byLong("q3", "auction", List.of(part("name", 0), part("city", 1), part("state", 2)));
  }

  private static Table.Column<byte[]> part(String name, int index) {
    return Table.text(name, person -> text(person).split("\t")[index]);
  }
}
