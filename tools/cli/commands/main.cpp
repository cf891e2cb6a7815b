#include "tools/cli/commands/catalogue.hpp"
#include "tools/cli/execution.hpp"

int main(int count, char** words) {
  return triga::cli::execute(triga::cli::triga_catalogue(), count, words);
}
