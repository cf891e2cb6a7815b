#include "tools/report/page.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "tools/report/text_file.hpp"

namespace triga::report {
namespace {

constexpr std::string_view page =
#include "page.inc"
    ;
constexpr std::string_view place_of_data = "/*data*/";

/// Within a script element, only a '<' could be taken for markup.
std::string safe_in_script(const nlohmann::ordered_json& value) {
  std::string text;
  for (const char character : compact(value))
    text += character == '<' ? "\\u003c" : std::string(1, character);
  return text;
}

/// Times are whole tenths of a microsecond, which keeps a million tasks to some 15 MB.
std::int64_t ticks(double seconds) {
  return std::llround(seconds * 1e7);
}

/// For each task: its worker, its codelet, its start after that of the one before, its wait, length and
/// prediction.
void write_tasks(TextFile& file, const RankTrace& trace) {
  std::int64_t before = 0;
  const char* comma = "";
  for (const TaskEvent& task : trace.tasks) {
    file.print("{}{},{},{},{},{},{}", std::exchange(comma, ","), task.worker, task.codelet,
               ticks(task.start) - before, ticks(task.waited_seconds), ticks(task.seconds),
               ticks(task.predicted_seconds));
    before = ticks(task.start);
  }
}

/// For each message: its start after that of the one before, its length, its target and its bytes.
void write_messages(TextFile& file, std::vector<MessageEvent> messages) {
  std::ranges::sort(messages, {}, &MessageEvent::start);
  std::int64_t before = 0;
  const char* comma = "";
  for (const MessageEvent& message : messages) {
    file.print("{}{},{},{},{}", std::exchange(comma, ","), ticks(message.start) - before,
               ticks(message.end - message.start), message.target_rank, message.bytes);
    before = ticks(message.start);
  }
}

}  // namespace

void write_page(io::OutputFile& output, const nlohmann::ordered_json& run,
                std::span<const RankTrace> traces) {
  const std::size_t place = page.find(place_of_data);
  TextFile file(output);
  file.print(R"({}{{"run":{},"traces":[)", page.substr(0, place), safe_in_script(run));
  for (const RankTrace& trace : traces) {
    file.print(R"({}{{"codelets":{},"dropped":{},"tasks":[)", &trace == traces.data() ? "" : ",",
               safe_in_script(trace.codelets), trace.dropped);
    write_tasks(file, trace);
    file.print(R"(],"messages":[)");
    write_messages(file, trace.messages);
    file.print("]}}");
  }
  file.print("]}}{}", page.substr(place + place_of_data.size()));
  file.finish();
}

}  // namespace triga::report
