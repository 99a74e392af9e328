# frozen_string_literal: true

module Jittop
  # Turns YJIT and its stats mode on under `jittop run --exact`, unless the user chose another way.
  module Switch
    # Any option that picks a JIT, or none.
    JIT_OPTION = /(\A|\s)--((en|dis)able[-=\s](\S*,)?)?[yzrm]?jit\b/i

    # A program turns a JIT on late so that its boot is not compiled.
    OWN_CALL = /JIT\.enable\b(?!d)/
    LONGEST_SCRIPT = 1 << 20

    # Stands in for RubyVM::YJIT.enable, which does nothing once YJIT is on.
    module OwnCall
      def enable(stats: false, **options)
        is_first = Switch.first_call?
        return super(stats: stats || :quiet, **options) unless enabled?

        reset_stats! if is_first # What was compiled and thrown away until now is jittop's doing.
        is_first
      end
    end

    class << self
      # Tells whether YJIT, or its stats mode, is or will be on because of jittop.
      def turn_on
        return true if undo_boot
        return false if ENV['JITTOP_MODE'] != 'exact' || !defined?(RubyVM::YJIT) || users_choice?

        RubyVM::YJIT.respond_to?(:enable) ? enable(RubyVM::YJIT) : RubyVM::YJIT.enabled?
      end

      def first_call?
        !@called && (@called = true)
      end

      private

      def enable(yjit)
        return false if yjit.enabled?

        yjit.enable(stats: :quiet) unless script.match?(OWN_CALL)
        yjit.singleton_class.prepend(OwnCall)
        true
      end

      # Takes back what inside/boot.c has set, so that neither the program nor a child sees it.
      def undo_boot
        return false unless (option = ENV.delete('JITTOP_YJIT_OPTION'))

        ENV['RUBYOPT'] = ENV.fetch('RUBYOPT', '').b.sub(option, '')
        ENV.delete('RUBY_YJIT_ENABLE') if option.empty?
        true
      end

      def users_choice?
        ENV.key?('RUBY_YJIT_ENABLE') || options.match?(JIT_OPTION) ||
          (defined?(RubyVM::ZJIT) && RubyVM::ZJIT.enabled?)
      end

      # The options of the interpreter itself, which Ruby has no method to tell.
      def options
        words = File.binread('/proc/self/cmdline').split("\0", -1)[1...-(ARGV.size + 1)]
        [*words.grep_v(/\s/), ENV.fetch('RUBYOPT', '').b].join(' ')
      end

      # A pipe, or a name for an open descriptor, can be read only once.
      def script
        path = $PROGRAM_NAME == '-e' ? '/proc/self/cmdline' : $PROGRAM_NAME
        (File.file?(path) && !path.start_with?('/dev/') && File.binread(path, LONGEST_SCRIPT)) || ''
      rescue SystemCallError
        ''
      end
    end
  end
end
