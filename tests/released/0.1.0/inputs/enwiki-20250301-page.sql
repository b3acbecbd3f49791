-- MariaDB dump 10.19
-- Host: localhost    Database: enwiki
CREATE TABLE `page` (
  `page_id` blob,
  `page_namespace` blob,
  `page_title` blob,
  `page_is_redirect` blob,
  `page_lang` blob,
  PRIMARY KEY (`page_id`)
);
INSERT INTO `page` VALUES (1,0,'Ashford',0,NULL),(2,0,'Birchwick',0,'de'),(3,0,'Cora_Dunn',0,NULL),(4,0,'Ash',1,NULL),(5,14,'Towns',0,NULL),(6,100,'Towns',0,NULL);
-- Dump completed on 2025-03-01 10:00:00
