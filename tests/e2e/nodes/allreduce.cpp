/// An MPI program. Each rank adds its pid to the file `pids`, and waits for the file `go`. Then it
/// prints its host, the sum of 1 to the number of ranks, and the GPUs that it sees.
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include <mpi.h>
#include <unistd.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  std::ofstream{"pids", std::ios::app} << ::getpid() << '\n';
  for (int tries = 0; tries < 5000 && !std::filesystem::exists("go"); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
  }

  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int own = rank + 1;
  int sum = 0;
  MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);

  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  const char* gpus = std::getenv("CUDA_VISIBLE_DEVICES");
  std::printf("%s %d %s\n", host.data(), sum, gpus == nullptr ? "unset" : gpus);
  MPI_Finalize();
}
