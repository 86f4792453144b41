//! Templates and custom cogs.

use super::{check_fails, with_cogs, workflow};

#[test]
#[ignore = "needs Ruby"]
fn a_template_is_sought_beside_the_workflow_and_then_in_the_working_directory() {
    let project = with_cogs("", "");
    let cogs = "ruby { %w[near far].each { |name| puts template(name, who: 'Ada') } }";
    project.write("flows/greet.rb", workflow("", cogs));
    project.write("flows/near/.keep", "");
    project.write("flows/prompts/near.md.erb", "Hello, <%= who %>");
    project.write("near.erb", "hidden");
    project.write("templates/far.erb", "Bye, <%= who.upcase %>");
    project.waypost(&["run", "flows/greet.rb"]).prints("Hello, Ada\nBye, ADA");
    check_fails("", &[("ruby { template('unwritten') }", "unwritten")]);
}

#[test]
#[ignore = "needs Ruby"]
fn a_custom_cog_has_its_own_config_input_and_accessors() {
    let project = with_cogs(
        "use 'scale_up'
        config { scale_up(:big) { factor 100 } }",
        "scale_up(:small) { 3 }
        scale_up(:big) { |my| my.number = scale_up!(:small).integer! }
        ruby { puts scale_up!(:big).text }",
    );
    project.write(
        "cogs/scale_up.rb",
        "class ScaleUp < Roast::Cog
          class Config < Roast::Cog::Config
            field :factor, 2
          end

          class Input < Roast::Cog::Input
            attr_accessor :number

            def validate!
              raise Roast::Cog::Input::InvalidInputError, 'no number' unless number
            end

            def coerce(result)
              self.number = result
            end
          end

          class Output < Roast::Cog::Output
            include Roast::Cog::Output::WithText
            include Roast::Cog::Output::WithNumber
            attr_accessor :raw_text
          end

          def execute(input)
            Output.new.tap { |output| output.raw_text = (input.number * @config.factor).to_s }
          end
        end",
    );
    project.run_ruby(&[]).prints("600");

    project.write("flow.rb", workflow("use 'scale_up'", "scale_up { nil }"));
    project.run_ruby(&[]).exits(1).says("no number");
}
