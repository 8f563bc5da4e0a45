/// Which rows of a table are data, and what happens where a file can mean two things.
#include <gmock/gmock.h>

#include "tests/jobclient/input/input_fixture.h"

namespace muster::jobclient {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Table : public JobInput {
 protected:
  /// What each task gets for `placeholders`, joined by `|`; or the refusal.
  std::string read(const std::string& bytes, const std::string& placeholders,
                   OptionValues options = {}) const {
    options.merge(source("csv", bytes));
    std::string tasks;
    const auto refused = refusal([&] {
      for (const auto& line : commands(options, {"f", placeholders})) {
        const auto word = line.substr(2);
        tasks += tasks.empty() ? "" : "|";
        tasks += word.starts_with('\'') ? word.substr(1, word.size() - 2) : word;
      }
    });
    return tasks.empty() ? refused : tasks;
  }

  const OptionValues no_header{{"no-header", {}}};
  const OptionValues skip{{"comments", {"skip"}}};
  const OptionValues keep{{"comments", {"keep"}}};
  const OptionValues csv_quotes{{"quotes", {"csv"}}};
  const OptionValues text_quotes{{"quotes", {"text"}}};

  static OptionValues header(int line) { return {{"header", {std::to_string(line)}}}; }
};

TEST_F(Table, EndsAtTheNextSection) {
  for (const auto* sheet : {"[Header],\nRun,7\n,\n[Data],\nid,tag\na,AC\n,\n[More],\nid,lab\na,x\n",
                            "[Header]\nRun,7\n[Data]\nid,tag\na,AC\n[Reads]\n151\n",
                            "\"[Data]\",\"\"\n\"id\",\"tag\"\n\"a\",\"AC\"\n\"[More]\",\"\"\n1,2\n",
                            "id,tag\na,AC\n[Reads]\n151\n"}) {
    EXPECT_EQ(read(sheet, "{id} {tag}"), "a AC") << sheet;
    EXPECT_EQ(read(sheet, "{id}"), "a") << sheet;
  }
}

TEST_F(Table, SectionsThatDifferNeedAChoice) {
  const std::string sheet = "[One]\nid,tag\na,AC\n[Two]\nid,lab\na,x\nb,y\n[Three]\nk,v\n";
  EXPECT_THAT(read(sheet, "{id}"), HasSubstr("give --header 2 or --header 5"));
  EXPECT_THAT(read(sheet, "{}"), HasSubstr("several sections"));
  EXPECT_EQ(read(sheet, "{id}", header(2)), "a");
  EXPECT_EQ(read(sheet, "{id}", header(5)), "a|b");
  EXPECT_EQ(read(sheet, "{id}{lab}"), "ax|by");
}

TEST_F(Table, BracketsOutsideASectionNeverEndItInSilence) {
  EXPECT_THAT(read("id,n\na,1\n[blank],\nb,2\n", "{id}"), HasSubstr("line 3: '[blank]' may be"));
  EXPECT_EQ(read("id,n\na,1\n\"[blank]\",\nb,2\n", "{id}"), "a|[blank]|b");
  EXPECT_EQ(read("host\n[::1]\n[3]\n", "{host}"), "[::1]|[3]");
}

TEST_F(Table, CommentThatCannotBeARowIsSkipped) {
  for (const auto* bytes : {"# made by hand\nid,n\na,1\n  # more\nb,2\n# end\n",
                            "# columns: x, id, n\nid,n\na,1\nb,2\n", "# id,n\nid,n\na,1\nb,2\n",
                            "#,\"open\nid,n\na,1\n#,,\"open\nb,2\n#,,shut\"\n"}) {
    EXPECT_EQ(read(bytes, "{id}{n}"), "a1|b2") << bytes;
    EXPECT_EQ(read(bytes, "{}"), R"({"id":"a","n":"1"}|{"id":"b","n":"2"})") << bytes;
  }
}

TEST_F(Table, CommentThatFitsNeedsAChoice) {
  const std::string bytes = "id,n\na,1\n#b,2\n\"#c\",3\n";
  EXPECT_THAT(read(bytes, "{id}"), AllOf(HasSubstr("line 3"), HasSubstr("--comments skip"),
                                         HasSubstr("--comments keep")));
  EXPECT_EQ(read(bytes, "{id}", skip), "a|#c");
  EXPECT_EQ(read(bytes, "{id}", keep), "a|#b|#c");
  EXPECT_THAT(read("id,n\n#b\n", "{id}", keep), HasSubstr("line 2: the row has 1 cell"));
}

TEST_F(Table, RowWithAHashAndACellTooFewIsNoComment) {
  const std::string bytes = "id,n,m\na,1,1\n#12,2\nb,3,3\n";
  EXPECT_THAT(read(bytes, "{id}"), AllOf(HasSubstr("line 3"), HasSubstr("--comments skip")));
  EXPECT_EQ(read(bytes, "{id}", skip), "a|b");
  EXPECT_EQ(read("id,n,m\na,1,1\n# so, so\n#note\n#note,\nb,3,3\n", "{id}"), "a|b");
}

TEST_F(Table, HeaderMayBeginWithAHash) {
  std::string vcf;
  for (int i = 0; i < 3000; ++i) vcf += "##contig=<ID=c,length=5>\n";
  vcf += "#CHROM\tPOS\nchr1\t5\nchr2\t7\n";
  EXPECT_EQ(read(vcf, "{chrom}:{pos}"), "chr1:5|chr2:7");
  EXPECT_EQ(read(vcf, "{#CHROM}"), "chr1|chr2");
  EXPECT_EQ(read(vcf, "{}"), R"({"#CHROM":"chr1","POS":"5"}|{"#CHROM":"chr2","POS":"7"})");
  EXPECT_EQ(read("#,name\n1,a\n", "{name}"), "a");

  const std::string qiime = "#SampleID\tsite\n#q2:types\tcategorical\ns1\tgut\n";
  EXPECT_THAT(read(qiime, "{SampleID}"), HasSubstr("line 2: '#q2:types"));
  EXPECT_EQ(read(qiime, "{SampleID}", skip), "s1");
}

TEST_F(Table, QuotesAreReadInTheOnlyWayThatIsValid) {
  EXPECT_EQ(read("id\tt\n1\t\"Go\" he said\n2\t\"open\n3\t5\" disk\n", "{t}"),
            "\"Go\" he said|\"open|5\" disk");
  EXPECT_EQ(read("id\tt\n1\t\"a\tb\"\n2\t\"c\nd\"\n", "{t}"), "a\tb|c\nd");
  EXPECT_EQ(read("id\tt\n1\t\"5\"\" disk\"\n", "{t}"), "5\" disk");
  EXPECT_EQ(read("\"id\"\t\"t\"\n1\t\"a\"\n", "{t}"), "a");
}

TEST_F(Table, QuotesThatAreValidInBothWaysNeedAChoice) {
  for (const auto* bytes : {"id\tt\n1\t\"a\n2\tb\"\n3\tc\n", "id,t\n1,\"a\n2,b\"\n3,c\n"}) {
    EXPECT_THAT(read(bytes, "{id}"),
                AllOf(HasSubstr("line 2"), HasSubstr("--quotes csv"), HasSubstr("--quotes text")));
    EXPECT_EQ(read(bytes, "{id}", csv_quotes), "1|3");
    EXPECT_EQ(read(bytes, "{id}", text_quotes), "1|2|3");
  }
  const std::string title = "id\tt\n1\t\"Heroes\"\n";
  EXPECT_THAT(read(title, "{t}"), HasSubstr("line 2: a cell has quotes"));
  EXPECT_EQ(read(title, "{t}", csv_quotes), "Heroes");
  EXPECT_EQ(read(title, "{t}", text_quotes), "\"Heroes\"");
}

TEST_F(Table, WithoutAHeaderColumnsGoByNumber) {
  EXPECT_EQ(read("# runs\n1,a.x,\n2,b.y,z\n", "{2.}{1}{3}", no_header), "a1|b2z");
  EXPECT_EQ(read("a,b\n", "{}", no_header), R"({"1":"a","2":"b"})");
  EXPECT_EQ(read("a\t1,2,3\nb\t4,5,6\n", "{2}", no_header), "1,2,3|4,5,6");
  EXPECT_EQ(read("a,b\n", "{1}{2}{{print}}", no_header), "ab{print}");
  EXPECT_THAT(read("a,b\n", "{3}", no_header), HasSubstr("unknown placeholder {3}"));
  EXPECT_THAT(read("a,b\nc\n", "{1}", no_header), HasSubstr("line 2: the row has 1 cell"));
  EXPECT_THAT(read("May,\n,\na,1\n", "{1}", no_header),
              HasSubstr("line 1: the row looks like a title"));
  EXPECT_THAT(read("a;1,5\nb;2,5\n", "{2}", no_header), HasSubstr("sep=, or sep=;"));
  EXPECT_EQ(read("sep=;\na;1,5\nb;2,5\n", "{2}", no_header), "1,5|2,5");
}

TEST_F(Table, FirstRowThatMayBeDataIsNeverDropped) {
  for (const auto* bytes : {"1,0.5\n2,0.7\n", "s1,x\ns2,y\n", "blank,a.fq\ns2,b.fq\n",
                            "ann,rome\nbob,oslo\n", "ann,NA\nbob,5\n", "a.txt\nb.txt\n", "1,2\n"}) {
    for (const auto* placeholders : {"{}", "{1}", "{1} {2}", "{sample}"}) {
      EXPECT_THAT(read(bytes, placeholders), AllOf(HasSubstr("line 1"), HasSubstr("--no-header")))
          << bytes << placeholders;
    }
  }
}

TEST_F(Table, HeaderThatLooksLikeDataCanBeNamed) {
  const std::string bytes = "Sales\n2023,2024\n5,6\n";
  EXPECT_THAT(read(bytes, "{2024}"), HasSubstr("--header 2"));
  EXPECT_EQ(read(bytes, "{2024}", header(2)), "6");
  EXPECT_EQ(read("id,2024\n5,6\n", "{id}{2024}"), "56");
  EXPECT_THAT(read(bytes, "{}", header(9)), HasSubstr("line 9: --header names this line"));
}

TEST_F(Table, DataAboveTheHeaderIsNeverDropped) {
  for (const auto* sorted : {"1,a.fq\nid,reads\nx2,b.fq\n", "ann,rome\nid,city\nzoe,oslo\n"}) {
    EXPECT_THAT(read(sorted, "{id}"), HasSubstr("line 1: the row looks like data"));
  }
  EXPECT_EQ(read("Run,7\n\nid,n\na,1\n", "{id}"), "a");
  EXPECT_EQ(read("Id,\nid,n\na,1\n", "{id}"), "a");
}

TEST_F(Table, RowNamesOfRShiftNoColumn) {
  const std::string bytes = "\"n\"\t\"m\"\n\"a\"\t1\t2\n\"b\"\t3\t4\n";
  EXPECT_THAT(read(bytes, "{n}"), HasSubstr("as R writes them"));
  EXPECT_THAT(read(bytes, "{}"), HasSubstr("line 2"));
  EXPECT_EQ(read("\"\",\"n\"\n\"a\",1\n", "{n}"), "1");
}

TEST_F(Table, HeaderOrNoteBelowTheDataDoesNotRun) {
  for (const auto* below : {"\nid,count\n", "\nExported by Ann,\n", "\n\xEF\xBB\xBFid,n\n"}) {
    EXPECT_THAT(read(std::string{"id,n\ns1,1\n"} + below, "{id}"), HasSubstr("line 4: the row"));
  }
  EXPECT_THAT(read("id,n\na,1\nID, N\n", "{id}"), HasSubstr("repeats the header"));
  EXPECT_THAT(read("id\na\nid\nb\n", "{id}"), HasSubstr("repeats the header"));
  EXPECT_EQ(read("id\na\n\"id\"\n", "{id}"), "a|id");
}

TEST_F(Table, OptionsAreChecked) {
  EXPECT_THAT(read("a\n1\n", "{a}", {{"comments", {"yes"}}}), HasSubstr("expected skip or keep"));
  EXPECT_THAT(read("a\n1\n", "{a}", {{"quotes", {"no"}}}), HasSubstr("expected csv or text"));
  EXPECT_THAT(read("a\n1\n", "{a}", {{"header", {"1"}}, {"no-header", {}}}),
              HasSubstr("cannot go with --no-header"));
  for (const auto& options : {no_header, skip, csv_quotes, header(1)}) {
    EXPECT_THAT(refusal(options, {"f"}), HasSubstr("needs --csv"));
  }
}

}  // namespace
}  // namespace muster::jobclient
