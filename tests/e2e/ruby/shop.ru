# frozen_string_literal: true

# A Rails application with an action that makes one query for each of its rows.
require 'action_controller/railtie'
require 'active_record'

ActiveRecord::Base.establish_connection(adapter: 'sqlite3', database: "#{Dir.pwd}/shop.sqlite3")
ActiveRecord::Base.connection.create_table(:customers) { _1.string :name }
ActiveRecord::Base.connection.create_table(:orders) { _1.integer :customer_id }

Customer = Class.new(ActiveRecord::Base)
Order = Class.new(ActiveRecord::Base)
Order.belongs_to :customer
Customer.insert_all(Array.new(40) { { name: "customer #{_1}" } })
Order.insert_all(Customer.ids.map { { customer_id: _1 } })

# Lists who has ordered.
class OrdersController < ActionController::Base
  def index
    names = Order.all.map { |order| order.customer.name } # N+1
    render plain: names.join(', ')
  end
end

# The least that Rails accepts.
class Shop < Rails::Application
  config.eager_load = false
  config.cache_classes = true
  config.logger = Logger.new($stderr)
  config.log_level = :warn
  config.hosts.clear
  config.secret_key_base = 'for tests'
  routes.append { get '/' => 'orders#index' }
end

run Shop.initialize!
