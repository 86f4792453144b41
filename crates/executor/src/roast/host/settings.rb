# frozen_string_literal: true

module Waypost
  # What the `config` blocks said, and what that comes to for one cog.
  class Settings
    #: (Hash[Symbol, Class]) -> void
    def initialize(types)
      @types = types
      @global = Roast::Cog::Config.new
      @selected = types.transform_values { {} }
    end

    attr_reader :global #: Roast::Cog::Config

    # The config that `TYPE(selector) { }` fills in.
    #: (Symbol, untyped) -> Roast::Cog::Config
    def selected(type, selector)
      unless selector in nil | Symbol | Regexp
        raise ArgumentError, "`#{type}` selects cogs by symbol or regex, not #{selector.inspect}"
      end

      @selected[type][selector] ||= @types[type]::Config.new
    end

    #: (Symbol, untyped) -> Roast::Cog::Config
    def merged(type, name)
      configs = @selected[type]
      selectors = name.nil? ? [] : [*configs.keys.grep(Regexp).select { _1.match?(name.to_s) }, name]
      layers = [@global, *configs.values_at(nil, *selectors)].compact
      @types[type]::Config.new({}.merge(*layers.map(&:values)).deep_dup)
    end
  end
end
