from backbone import Backbone

net = Backbone()
