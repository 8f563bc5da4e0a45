// add_in_pieces ITEMS: adds that many items to a held open job, ten in each call. Prints the
// microseconds that an item cost among the first thousand, among the last, and on average.
#include <chrono>
#include <cstdio>
#include <string>

#include <muster/client/job_client.h>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: add_in_pieces ITEMS\n", stderr);
    return 2;
  }
  constexpr int block = 1000;
  constexpr int piece = 10;
  muster::JobClient client;
  const muster::JobSpec spec{
      .program = {.command = {"true", "{}"}}, .array = {.open = true}, .options = {.hold = true}};
  const muster::JobId job = client.submit_job({.spec = spec}).id;
  const int blocks = std::stoi(argv[1]) / block;
  double first = 0;
  double last = 0;
  double sum = 0;
  for (int number = 0; number < blocks * block;) {
    const auto began = std::chrono::steady_clock::now();
    for (int calls = 0; calls < block / piece; ++calls) {
      muster::AddItemsRequest request{.job = job};
      while (request.items.size() < piece)
        request.items.push_back({"samples/" + std::to_string(++number) + ".fastq"});
      client.add_items(std::move(request));
    }
    last = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - began)
               .count() /
           block;
    if (number == block) first = last;
    sum += last;
  }
  std::printf("%f %f %f\n", first, last, sum / blocks);
}
