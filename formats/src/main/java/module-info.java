/** Reads and writes the files that describe hardware, models and routing. */
module io.moegating.formats {
  requires static org.jspecify;
  requires transitive io.moegating;
  requires com.fasterxml.jackson.databind;

  exports io.moegating.formats;
}
