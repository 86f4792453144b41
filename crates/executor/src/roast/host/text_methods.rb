# frozen_string_literal: true

module Waypost
  # Reads an output's `raw_text` as text.
  module WithText
    #: () -> String
    def text = raw_text.to_s.strip

    #: () -> Array[String]
    def lines = raw_text.to_s.lines.map(&:strip)
  end

  # Finds JSON in an output's `raw_text`.
  module WithJson
    FENCE = /```([^`\n]*)\n(.*?)```/m
    # A lookahead, so that spans inside other spans are found too.
    SPAN = /(?=(?<span>(?<nested>[\[{](?:[^\[\]{}"]++|"(?:[^"\\]++|\\.)*+"|\g<nested>)*+[\]}])))/m

    class << self
      #: (String) -> untyped
      def parse(text)
        return {} if text.blank?

        each_candidate(text) do |candidate|
          return JSON.parse(candidate, symbolize_names: true)
        rescue JSON::ParserError
          next
        end
        raise JSON::ParserError, "found no JSON in #{text.strip.truncate(80).inspect}"
      end

      private

      #: (String) { (String) -> void } -> void
      def each_candidate(text, &)
        yield text
        fenced_texts(text).each(&)
        text.scan(SPAN).map(&:first).sort_by.with_index { |span, at| [-span.size, at] }.each(&)
      end

      #: (String) -> Array[String]
      def fenced_texts(text)
        fences = text.scan(FENCE).sort_by.with_index do |(language, _), at|
          [['json', ''].index(language.strip.downcase) || 2, -at]
        end
        fences.map(&:last)
      end
    end

    #: () -> untyped
    def json! = WithJson.parse(raw_text.to_s)

    #: () -> untyped
    def json
      json!
    rescue JSON::ParserError
      nil
    end
  end

  # Finds a number in an output's `raw_text`.
  module WithNumber
    FILLER = /[[:space:]$¢£€¥,_]/
    NUMBER = /\A[-+]?(?:\d+\.|(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?)\z/i
    RUN = /(?:(?<!\w)[-+][$¢£€¥]?)?\.?\d(?:[\d.]|#{FILLER})*(?:(?<=\d)e[-+]?\d+)?/i

    #: (String) -> Float?
    def self.find(text)
      lines = text.lines.reverse
      runs = lines.lazy.flat_map { |line| line.scan(RUN).reverse }
      [text].chain(lines, runs).lazy.map { |candidate| candidate.gsub(FILLER, '') }
            .grep(NUMBER).map(&:to_f).find(&:finite?)
    end

    #: () -> Float?
    def float = WithNumber.find(raw_text.to_s)

    #: () -> Float
    def float!
      float or raise ArgumentError, "found no number in #{raw_text.to_s.strip.truncate(80).inspect}"
    end

    #: () -> Integer?
    def integer = float&.round

    #: () -> Integer
    def integer! = float!.round
  end

  # All three, for the built-in cogs.
  module TextMethods
    include WithText
    include WithJson
    include WithNumber
  end
end
