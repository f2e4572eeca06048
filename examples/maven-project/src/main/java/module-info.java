/** Delete this file if your project is not a module. */
module com.example.router {
  requires io.moegating;
}
