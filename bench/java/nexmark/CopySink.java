import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.postgresql.PGConnection;
import org.postgresql.copy.PGCopyOutputStream;

/**
 * Appends rows of longs with binary COPY, which is faster than an upsert. To be exactly once, it keeps its
 * offsets in Postgres, in the transaction of the rows.
 */
record CopySink(PostgresSink<?> source) implements Runnable {
  private static final byte[] SIGNATURE = "PGCOPY\n\377\r\n\0".getBytes(StandardCharsets.ISO_8859_1);

  @Override
  public void run() {
    try (var consumer = source.consumer();
        var postgres = DriverManager.getConnection(source.jdbcUrl());
        var sql = postgres.createStatement();
        var save = postgres.prepareStatement(
            "insert into offsets values (?, ?) on conflict (partition) do update set next = excluded.next")) {
      sql.execute("create table if not exists offsets (partition int primary key, next bigint)");
      for (var partition : consumer.assignment()) {
        var saved = sql.executeQuery("select next from offsets where partition = " + partition.partition());
        if (saved.next()) consumer.seek(partition, saved.getLong(1));
      }
      postgres.setAutoCommit(false);
      while (true) {
        var records = consumer.poll(Duration.ofSeconds(1));
        if (records.isEmpty()) continue;
        copy(postgres.unwrap(PGConnection.class), records);
        for (var partition : records.partitions()) {
          save.setInt(1, partition.partition());
          save.setLong(2, consumer.position(partition));
          save.addBatch();
        }
        save.executeBatch();
        postgres.commit();
      }
    } catch (SQLException | IOException error) {
      throw new IllegalStateException(error);
    }
  }

  private void copy(PGConnection postgres, ConsumerRecords<?, byte[]> records) throws SQLException, IOException {
    var stream = new PGCopyOutputStream(postgres, "copy " + source.table().name() + " from stdin (format binary)");
    try (var out = new DataOutputStream(new BufferedOutputStream(stream, 1 << 16))) {
      out.write(SIGNATURE);
      out.writeLong(0);
      for (var record : records) {
        byte[] row = record.value();
        out.writeShort(row.length / 8);
        for (int at = 0; at < row.length; at += 8) {
          out.writeInt(8);
          out.write(row, at, 8);
        }
      }
      out.writeShort(-1);
    }
  }
}
