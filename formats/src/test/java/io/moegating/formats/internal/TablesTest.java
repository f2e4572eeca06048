package io.moegating.formats.internal;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.moegating.formats.FileException;
import io.moegating.formats.internal.table.TableOptions;
import io.moegating.formats.internal.table.TableOptions.Decimal;
import io.moegating.formats.internal.table.TableOptions.EmptyRows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TablesTest {
  private static final double NAN = Double.NaN;
  private static final double INF = Double.POSITIVE_INFINITY;

  @TempDir Path folder;

  private double[] read(String text, TableOptions options) throws IOException {
    return Samples.read(Files.writeString(folder.resolve("table.csv"), text), options);
  }

  private void assertReads(String text, double... values) throws IOException {
    assertArrayEquals(values, read(text, TableOptions.DETECT));
  }

  private void assertRefused(String text, String cause) {
    String message =
        assertThrows(FileException.class, () -> read(text, TableOptions.DETECT)).getMessage();
    assertTrue(message.contains(cause), message);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "0.5,-2,3\n4,1500.25,6",
        "\ufeff0.5,-2,3\r\n4,1500.25,6\r\n",
        "0.5,-2,3\r4,1500.25,6\r",
        "Logits, run 7\n\nExported,2026\ne0,e1,e2\n0.5,-2,3\n4,1500.25,6\n",
        "Logits;;\n;;\na;b;c\n0,5;-2;3\n;;\n4;1.500,25;6\n;;\n",
        "sep=;\n0,5;\u22122;3\n4;1\u00a0500,25;6\n",
        "\"0,5\",\"-2\",\"3\"\n\"4\",\"1500,25\",\"6\"\n",
        " .5 , -2. , +3,\n4e0, \"1,500.25\", 6,\n",
        "\"a\",\"b\",\"c\"\n\"1\",0.5,-2,3\n\"2\",4,1500.25,6\n",
        "word,a,b,c\nthe,0.5,-2,3\n\"a, \"\"b\"\"\",4,1500.25,6\nTotal,4.5,1498.25,9\n",
        "batch\ttoken\ta\tb\tc\n0\t7\t0.5\t-2\t3\n0\t9\t4\t1500.25\t6\n",
        "e10,token,e0,e2,remark,Total\n3,0,0.5,-2,fine,1.5\n6,1,4,1500.25,,1510.25\n",
        ",,,\n,a,b,c\n,0.5,-2,3\n,4,1500.25,6\n",
        "  0.5   -2  3\n    4 1500.25 6\n# the end\n"
      })
  void givesTheCleanTablesValues(String text) throws IOException {
    assertReads(text, 0.5, -2, 3, 4, 1500.25, 6);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "token,a,b,c,d\nthe,.5,1.5,2.5,3.5\n##ing,4.5,5.5,6.5,7.5\n# a remark\nx,8.5,9.5,0,1\n",
        "token,a,b,c,d\nthe,.5,1.5,2.5,3.5\nsum,4.5,5.5,6.5,7.5\nx,8.5,9.5,0,1\nTotal,1,1,1,1\n",
        ",a,b,c,d\n0,.5,1.5,2.5,3.5\nTotal,1,1,1,1\n1,4.5,5.5,6.5,7.5\n2,8.5,9.5,0,1\n",
        ",0,1,2,3\nthe,.5,1.5,2.5,3.5\n1.5,4.5,5.5,6.5,7.5\nx,8.5,9.5,0,1\n",
        "0,1,2,3\n.5,1.5,2.5,3.5\n0,1,2,3\n4.5,5.5,6.5,7.5\n8.5,9.5,0,1\n",
        ",0,1,2,3\n0,.5,1.5,2.5,3.5\n,0,1,2,3\n0,4.5,5.5,6.5,7.5\n1,8.5,9.5,0,1\n",
        "token,a,b,c,d\n#include,.5,1.5,2.5,3.5\nthe,4.5,5.5,6.5,7.5\nx,8.5,9.5,0,1\n",
        "#if,.5,1.5,2.5,3.5\n##,4.5,5.5,6.5,7.5\nx,8.5,9.5,0,1\n",
        "#9,9,9,9\n# 9,9,9,9,9\n.5,1.5,2.5,3.5\n#9,9,9,9\n4.5,5.5,6.5,7.5\n8.5,9.5,0,1\n",
        "batch,token,a,b,c,d\n0,0,.5,1.5,2.5,3.5\n0,1,4.5,5.5,6.5,7.5\n1,0,8.5,9.5,0,1\nTotal,,1,1,1,1\n",
        "e0,e1,e2,e3,top1\n.5,1.5,2.5,3.5,3\n4.5,5.5,6.5,7.5,3\n8.5,9.5,0,1,1\n",
        ",0,1,2,3,best\n0,.5,1.5,2.5,3.5,3\n1,4.5,5.5,6.5,7.5,3\n2,8.5,9.5,0,1,1\n",
        ",0,1,2,3\n0.1,.5,1.5,2.5,3.5\n0.2,4.5,5.5,6.5,7.5\n0.3,8.5,9.5,0,1\n",
        ",0.0,1.0,2.0,3.0\n0.0,.5,1.5,2.5,3.5\n1.0,4.5,5.5,6.5,7.5\n2.0,8.5,9.5,0,1\n",
        "0,1,3,2\n.5,1.5,3.5,2.5\n4.5,5.5,7.5,6.5\n8.5,9.5,1,0\n",
        "t,e0,e1,e2,e3,argmax\n.1,.5,1.5,2.5,3.5,3\n.2,4.5,5.5,6.5,7.5,3\n.3,8.5,9.5,0,1,1\n"
      })
  void noTokenOrExpertIsLostOrInvented(String text) throws IOException {
    assertReads(text, 0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5, 9.5, 0, 1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        ",0,1,2\n,-,-,-\n0,0.5,-2,3\n1,4,1500.25,6\n",
        "token,e2,e0,e1\n-,(logit),(logit),(logit)\n7,3,0.5,-2\n9,6,4,1500.25\n",
        "Run 7\ntoken;a;b;c\n;[-];;\n7;0,5;-2;3\n9;4;1500,25;6\n"
      })
  void unitsBelowTheHeaderAreNeitherNamesNorValues(String text) throws IOException {
    assertReads(text, 0.5, -2, 3, 4, 1500.25, 6);
  }

  @Test
  void unitsThatWouldChangeTheValuesAreRefused() {
    assertRefused("from,to,size\n,,MB\n0,1,5\n", "'MB' on line 2, column 3, is a unit");
  }

  @Test
  void dashesBelowValuesAreNoUnits() {
    assertRefused("1.5,2,3\n-,-,-\n4,5,6\n", "'-' on line 2");
    assertRefused("a,b,c\n1.5,2,3\n-,-,-\n4,5,6\n", "'-' on line 3");
  }

  @Test
  void idsThatLookLikeTheHeaderAreKept() throws IOException {
    assertArrayEquals(
        new double[] {5, 4, 0, 1},
        read("0,1\n5,4\n0,1\n", new TableOptions(true, null, null, null, 0, 0)));
  }

  @Test
  void readsNanAndInfinityInAnySpelling() throws IOException {
    assertReads("#N/A,NaN,-nan,NA,null,-1.#IND,1\n", NAN, NAN, NAN, NAN, NAN, NAN, 1);
    assertReads("inf,-Inf,+INFINITY,-\u221e,1.#INF\n", INF, -INF, INF, -INF, INF);
    assertReads(",0,1\n0,1.5,\n1,,\n2,,2.5\n", 1.5, NAN, NAN, NAN, NAN, 2.5);
    assertReads("nan,nan\n1.5,2\n", NAN, NAN, 1.5, 2);
  }

  @Test
  void aDoubtNamesTheFlagThatSettlesIt() throws IOException {
    String counting = "0,1,2\n5,4,3\n";
    assertRefused(counting, "--header yes");
    assertArrayEquals(
        new double[] {5, 4, 3}, read(counting, new TableOptions(true, null, null, null, 0, 0)));
    assertEquals(6, read(counting, new TableOptions(false, null, null, null, 0, 0)).length);

    String numbered = "0,7\n1,5\n2,9\n";
    assertRefused(numbered, "--index-column yes");
    assertArrayEquals(
        new double[] {7, 5, 9}, read(numbered, new TableOptions(null, true, null, null, 0, 0)));
    assertEquals(6, read(numbered, TableOptions.DETECT.withColumns(2)).length);

    String grouped = "1,250;2,500\n";
    assertRefused(grouped, "--decimal comma");
    assertArrayEquals(
        new double[] {1.25, 2.5},
        read(grouped, new TableOptions(null, null, Decimal.COMMA, null, 0, 0)));
    assertArrayEquals(
        new double[] {1250, 2500},
        read(grouped, new TableOptions(null, null, Decimal.POINT, null, 0, 0)));

    String holes = "1.5,\n,\n2.5,3\n";
    assertRefused(holes, "--empty-rows nan");
    assertEquals(6, read(holes, new TableOptions(null, null, null, EmptyRows.NAN, 0, 0)).length);

    String twoHeaders = ",3,3\n,0,1\n0,1.5,2.5\n1,3.5,4.5\n2,5.5,6.5\n";
    assertRefused(twoHeaders, "--skip-rows 1");
    assertEquals(6, read(twoHeaders, new TableOptions(null, null, null, null, 1, 0)).length);

    assertRefused("1700000001,.5,1.5\n1700000005,2.5,3.5\n1700000009,4.5,5.5\n", "--index-column");

    String year = "2026\n1.5,2.5\n3.5,4.5\n";
    assertRefused(year, "--skip-rows 1");
    assertEquals(4, read(year, new TableOptions(null, null, null, null, 1, 0)).length);
  }

  @Test
  void aBadRowIsNeverDropped() {
    assertRefused("1.5,2x,3\n4,5,6\n", "'2x' on line 1, column 2, is not a number");
    assertRefused("1.5,2,3\n4,5f,6\n", "'5f' on line 2");
    assertRefused("1.5,2,3\n4,5,6\n7,8\n", "line 3 has 2 cells, and the table has 3");
    assertRefused("1.5,2,3\n4,5,6\n7,8,9,1\n", "line 3 has 4 cells");
    assertRefused("0,5;2\n0.5;3\n", "another decimal mark");
    assertRefused("layer,a\n3,1\n4,1\n3,1\n", "sort the rows by layer");
  }
}
