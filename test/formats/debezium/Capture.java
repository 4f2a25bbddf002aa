import com.fasterxml.jackson.databind.ObjectMapper;
import io.apicurio.registry.utils.converter.avro.AvroData;
import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.json.JsonConverter;

/** Runs Debezium with the properties in its argument, and prints each event as a line, in three encodings. */
public class Capture {
  static final AvroData AVRO = new AvroData(10);

  public static void main(String[] args) throws IOException {
    var properties = new Properties();
    properties.load(new StringReader(args[0]));
    DebeziumEngine.create(Connect.class).using(properties).notifying(event -> {
      var record = event.value();
      try {
        System.out.println(new ObjectMapper().writeValueAsString(Map.of(
            "key", encodings(record.keySchema(), record.key()),
            "value", encodings(record.valueSchema(), record.value()))));
      } catch (IOException error) {
        throw new UncheckedIOException(error);
      }
    }).using((success, message, error) -> {
      if (error != null) error.printStackTrace();
      Runtime.getRuntime().halt(1);
    }).build().run();
  }

  static Map<String, Object> encodings(Schema schema, Object value) throws IOException {
    var result = new HashMap<String, Object>();
    if (value == null) return result;
    for (boolean embeds : new boolean[] {true, false}) {
      var json = new JsonConverter();
      json.configure(Map.of("schemas.enable", embeds, "replace.null.with.default", false), false);
      result.put(embeds ? "embedded" : "bare", json.fromConnectData("topic", schema, value));
    }
    var avroSchema = AVRO.fromConnectSchema(schema);
    var bytes = new ByteArrayOutputStream();
    new GenericDatumWriter<>(avroSchema)
        .write(AVRO.fromConnectData(schema, value), EncoderFactory.get().directBinaryEncoder(bytes, null));
    result.put("avroSchema", avroSchema.toString());
    result.put("avro", bytes.toByteArray());
    return result;
  }
}
