#include "tests/support/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <system_error>

#include "tests/support/temporary_folder.h"

namespace meshvp::test {

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << "\nstdout:\n" << outcome.out << "stderr:\n" << outcome.err;
}

Outcome run_program(const std::vector<std::string>& command, const std::filesystem::path& folder) {
  const TemporaryFolder streams;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, streams.write("out", "").c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, streams.write("err", "").c_str(), O_WRONLY, 0);
  if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());

  std::vector<std::string> words = command;
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.at(0).c_str(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error{error, std::generic_category(), command.front()};

  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), streams.read("out"), streams.read("err")};
}

std::string meshvp_program() { return MESHVP_PROGRAM; }

Outcome run_meshvp(std::vector<std::string> arguments, const std::filesystem::path& folder) {
  arguments.insert(arguments.begin(), meshvp_program());
  return run_program(arguments, folder);
}

}  // namespace meshvp::test
