version: 2
description:
  en: message is now greeting.text.
conversions:
  - if has("message") then .greeting.text = .message | del(.message) else . end
