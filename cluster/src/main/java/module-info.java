/** What routing costs on many devices: placement, fabrics and schedules. */
module io.moegating.cluster {
  requires static org.jspecify;
  requires transitive io.moegating.formats;
  requires com.fasterxml.jackson.databind;
}
