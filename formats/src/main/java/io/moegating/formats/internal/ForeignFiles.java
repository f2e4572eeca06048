package io.moegating.formats.internal;

import com.fasterxml.jackson.databind.node.TextNode;
import io.moegating.formats.FileException;
import java.util.List;
import java.util.Map;

/** Recognises files that we do not read, so as to say what to do with them. */
final class ForeignFiles {
  private static final String SPREADSHEET = "a spreadsheet; save the sheet as CSV";
  private static final String UNPACK = "compressed; unpack it first";
  private static final String SAVE_AGAIN = "; save its array with numpy.save";

  /** By their first bytes, read as ISO 8859-1. */
  private static final Map<String, String> KINDS =
      Map.of(
          "\037\213",
          UNPACK,
          "(\265/\375",
          UNPACK,
          "\3757zXZ",
          UNPACK,
          "\320\317\021\340",
          SPREADSHEET,
          "\211HDF",
          "HDF5" + SAVE_AGAIN,
          "PAR1",
          "Parquet" + SAVE_AGAIN,
          "GGUF",
          "GGUF" + SAVE_AGAIN,
          "version https://git-lfs",
          "a Git LFS pointer; fetch the file itself with 'git lfs pull'");

  private ForeignFiles() {}

  static void refuse(InputFile file, String start) throws FileException {
    if (start.matches("(?s)\\x80[\\x02-\\x05].*")) {
      throw pickle(file);
    }
    for (Map.Entry<String, String> kind : KINDS.entrySet()) {
      if (start.startsWith(kind.getKey())) {
        throw file.problem("it is " + kind.getValue());
      }
    }
  }

  static void refuseArchive(InputFile file, List<String> members) throws FileException {
    if (members.stream().anyMatch(name -> name.endsWith("data.pkl"))) {
      throw pickle(file);
    }
    if (members.contains("xl/workbook.xml") || members.contains("content.xml")) {
      throw file.problem("it is " + SPREADSHEET);
    }
  }

  private static FileException pickle(InputFile file) {
    // A JSON string is a Python string too, so no file name can become code.
    TextNode from = new TextNode(file.path().toString());
    TextNode to = new TextNode(file.path() + ".safetensors");
    return file.problem(
        "it is a PyTorch pickle, which only Python can read. This line of Python converts it:"
            + " import torch, safetensors.torch as st;"
            + (" x = torch.load(" + from + ", map_location='cpu', weights_only=True);")
            + " x = {'logits': x} if torch.is_tensor(x) else x if isinstance(x, dict)"
            + " else {f'arr_{i}': t for i, t in enumerate(x)};"
            + " st.save_file({str(n): t.detach().contiguous().clone() for n, t in x.items()"
            + (" if torch.is_tensor(t)}, " + to + ")"));
  }
}
