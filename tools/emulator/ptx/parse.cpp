// Decodes the text of one kernel. It relies on nvcc's layout, which has one statement on a line.

#include <algorithm>
#include <cctype>
#include <ranges>
#include <set>
#include <sstream>

#include "tools/emulator/ptx/arithmetic.hpp"
#include "tools/emulator/ptx/kernel.hpp"

namespace triga::emulator {
namespace {

using Words = std::vector<std::string>;

Words words_of(std::string line) {
  std::ranges::replace_if(
      line, [](char c) { return std::string_view(",;[]{}|").find(c) != std::string::npos; }, ' ');
  std::istringstream stream(line);
  Words words;
  for (std::string word; stream >> word && !word.starts_with("//");) words.push_back(word);
  return words;
}

/// The brace that closes the first one after `start`.
std::size_t end_of_body(const std::string& ptx, std::size_t start) {
  int depth = 0;
  for (std::size_t at = start; at < ptx.size(); ++at) {
    if (ptx[at] == '{') ++depth;
    if (ptx[at] == '}' && --depth == 0) return at;
  }
  throw Fault("the kernel's PTX has no end");
}

struct Variable {
  std::string name;
  std::size_t bytes;
};

/// Reads a declaration that ends in a type, a name and perhaps a length, such as `.b8 tile[256]`.
Variable variable_of(Words words) {
  std::size_t length = 1;
  if (std::isdigit(words.back()[0])) {
    length = std::stoul(words.back());
    words.pop_back();
  }
  const auto type =
      std::ranges::find_if(words, [](const auto& word) { return word.size() > 2 && std::isdigit(word[2]); });
  if (type == words.end()) throw Fault("unknown type of " + words.back());
  return {words.back(), length * std::stoul(type->substr(2)) / 8};
}

class Parser {
 public:
  explicit Parser(const std::string& ptx) : ptx_(ptx) {
    for (const auto& [name, first] : {std::pair{"%tid.", thread_index},
                                      {"%ctaid.", block_index},
                                      {"%ntid.", block_size},
                                      {"%nctaid.", grid_size}})
      for (int axis = 0; axis < 3; ++axis) registers_[std::string(name) + "xyz"[axis]] = first + axis;
  }

  Kernel parse(const std::string& entry) && {
    const auto start = ptx_.find(".entry " + entry + "(");
    if (start == std::string::npos) throw Fault("the program has no PTX for this kernel");
    std::istringstream lines(ptx_.substr(start, end_of_body(ptx_, start) - start));
    for (std::string line; std::getline(lines, line);) {
      const Words words = words_of(line);
      if (words.empty() || words[0] == ")") continue;
      if (words[0].starts_with('.'))
        read_directive(words);
      else if (words[0].ends_with(':'))
        labels_[words[0].substr(0, words[0].size() - 1)] = int(kernel_.code.size());
      else
        read_instruction(words, line.substr(line.find_first_not_of(" \t")));
    }
    kernel_.code.push_back({.kind = Instruction::Kind::leave});
    for (const auto& [branch, label] : branches_) kernel_.code[branch].branch_target = labels_.at(label);
    return std::move(kernel_);
  }

 private:
  void read_directive(const Words& words) {
    const std::string& name = words[0];
    if (name == ".maxntid") {
      kernel_.most_threads = 1;
      for (std::size_t axis = 1; axis < words.size(); ++axis) kernel_.most_threads *= std::stoul(words[axis]);
    } else if (name == ".reg") {
      // %r<9> declares %r0 to %r8.
      for (const auto& word : words | std::views::drop(2)) declared_.insert(word.substr(0, word.find('<')));
    } else if (name == ".local") {
      const Variable stack = variable_of(words);
      registers_[stack.name] = zero;
      kernel_.local_bytes = stack.bytes;
    } else if (name == ".param") {
      const Variable parameter = variable_of(words);
      registers_[parameter.name] = add_constant(kernel_.parameter_bytes);
      kernel_.parameters.push_back({kernel_.parameter_bytes, parameter.bytes});
      kernel_.parameter_bytes += parameter.bytes;
    } else if (name != ".entry" && name != ".pragma" && name != ".shared" && name != ".minnctapersm") {
      throw Fault("unknown directive " + name);
    }
  }

  void read_instruction(Words words, const std::string& text) {
    using enum Instruction::Kind;
    Instruction instruction{.text = text};
    if (words[0].starts_with('@')) {
      instruction.is_guard_negated = words[0].starts_with("@!");
      instruction.guard = register_of(words[0].substr(instruction.is_guard_negated ? 2 : 1));
      words.erase(words.begin());
    }
    const auto last_dot = words[0].rfind('.');
    const std::string name = words[0], type = name.substr(last_dot + 1);
    std::string operation = name.substr(0, last_dot);
    words.erase(words.begin());

    if (operation == "bra") {
      instruction.kind = branch;
      branches_[kernel_.code.size()] = words.at(0);
      words.clear();
    } else if (operation == "ret") {
      instruction.kind = leave;
    } else if (operation == "shfl.sync.bfly" && words.size() == 6) {
      instruction.kind = shuffle;
    } else if ((name == "bar.sync" || name == "barrier.sync") && words == Words{"0"}) {
      instruction.kind = barrier;
      kernel_.has_barrier = true;
    } else if (operation.starts_with("ld.") || operation.starts_with("st.")) {
      read_access(instruction, operation, type, words);
    } else {
      if (operation == "mov" && words.size() == 3)
        operation = text.find('{') > text.find(',') ? "pack" : "unpack";
      instruction.compute = find_arithmetic(operation, type);
      const bool is_known = instruction.compute && (type == "b64" || !operation.ends_with("pack"));
      if (!is_known || words.size() > 4) throw Fault("unknown instruction " + text);
    }
    for (const auto& word : words) instruction.operands.push_back(register_of(word));
    if (instruction.kind == compute) instruction.operands.resize(4, zero);
    kernel_.code.push_back(std::move(instruction));
  }

  /// Leaves in `words` the register of the address, and then those of the values.
  static void read_access(Instruction& instruction, const std::string& operation, const std::string& type,
                          Words& words) {
    using enum Instruction::Space;
    static const std::map<std::string, Instruction::Space> spaces{
        {"global", global}, {"shared", shared}, {"local", local}, {"param", parameter}};
    const auto space = spaces.find(operation.substr(3, operation.find('.', 3) - 3));
    if (space == spaces.end()) throw Fault("unknown instruction " + instruction.text);
    const bool is_load = operation.starts_with("ld");
    instruction.kind = is_load ? Instruction::Kind::load : Instruction::Kind::store;
    instruction.space = space->second;
    instruction.element_bytes = std::stoi(type.substr(1)) / 8;
    instruction.is_signed = type.starts_with('s');
    if (instruction.element_bytes > 8) throw Fault("unknown instruction " + instruction.text);
    if (is_load) std::rotate(words.begin(), words.end() - 1, words.end());
    if (const auto plus = words[0].find('+'); plus != std::string::npos) {
      instruction.offset = std::stoll(words[0].substr(plus + 1));
      words[0].resize(plus);
    }
  }

  int register_of(const std::string& word) {
    if (const auto known = registers_.find(word); known != registers_.end()) return known->second;
    return registers_[word] = add_register(word);
  }

  int add_register(const std::string& word) {
    if (word.starts_with("0d") || word.starts_with("0f"))
      return add_constant(std::stoull(word.substr(2), nullptr, 16));
    if (word.starts_with('-') || std::isdigit(word[0])) return add_constant(std::stoull(word, nullptr, 0));
    const std::string stem = word.substr(0, word.find_last_not_of("0123456789") + 1);
    if (declared_.contains(word) || declared_.contains(stem)) return kernel_.registers++;
    return add_constant(place_shared_array(word));
  }

  int add_constant(std::uint64_t value) {
    kernel_.constants[kernel_.registers] = value;
    return kernel_.registers++;
  }

  /// Returns its address. It may be declared inside the kernel or before it.
  std::uint64_t place_shared_array(const std::string& name) {
    for (auto at = ptx_.find(".shared .align"); at != std::string::npos;
         at = ptx_.find(".shared .align", at + 1)) {
      const std::string declaration = ptx_.substr(at, ptx_.find(';', at) - at);
      const Variable array = variable_of(words_of(declaration));
      if (array.name != name) continue;
      if (declaration.ends_with("[]")) return 0;
      kernel_.static_shared_bytes.push_back(array.bytes);
      return kernel_.static_shared_bytes.size() * shared_array_spacing;
    }
    throw Fault("unknown operand " + name);
  }

  const std::string& ptx_;
  Kernel kernel_;
  std::set<std::string> declared_;
  std::map<std::string, int> registers_, labels_;
  std::map<std::size_t, std::string> branches_;
};

}  // namespace

Kernel parse_kernel(const std::string& ptx, const std::string& entry) {
  return Parser(ptx).parse(entry);
}

}  // namespace triga::emulator
